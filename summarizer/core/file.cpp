#include "jobsum/core/file.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>

namespace jobsum {

std::string read_small_file(const std::filesystem::path& file, const Hint& hint) {
  constexpr std::size_t kMaxFileBytes = 1U << 20U;
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  std::array<char, 4096> piece{};
  while (stream && text.size() <= kMaxFileBytes) {
    text.append(piece.data(), stream.read(piece.data(), piece.size()).gcount());
  }
  if (text.size() > kMaxFileBytes)
    throw Error(fmt::format("{} is over the limit of 1 MiB", file.string()), hint);
  if (!stream.eof()) throw Error(fmt::format("cannot read {}: {}", file.string(), errno_text()), hint);
  return text;
}

}  // namespace jobsum
