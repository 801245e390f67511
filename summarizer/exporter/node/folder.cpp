#include "folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdint>

#include "jobsum/core/text.hpp"

namespace jobsum::exporter::node {
namespace {

Descriptor open_if_there(int folder, const std::string& path, int flags) {
  const int number = openat(folder, path.c_str(), flags | O_RDONLY | O_CLOEXEC);
  // To take this for an absent cgroup would make a busy node look idle.
  if (number < 0 && errno != EMFILE && errno != ENFILE && errno != ENOMEM) return {};
  return {number, number < 0 ? "open " + path : ""};
}

Reading whole_number(std::string_view text) {
  const auto value = parse_number<std::uint64_t>(text);
  return value ? Reading(static_cast<double>(*value)) : std::nullopt;
}

}  // namespace

Folder::Folder(int parent, const std::string& path)
    : descriptor_(open_if_there(parent, path, O_PATH | O_DIRECTORY)) {}
Folder::Folder(const std::string& path) : Folder(AT_FDCWD, path) {}
Folder::Folder(const Folder& parent, const std::string& path) : Folder(parent.descriptor_.get(), path) {}

bool Folder::has(const char* name) const { return faccessat(descriptor_.get(), name, F_OK, 0) == 0; }

std::optional<uid_t> Folder::owner() const {
  struct stat status {};
  return fstat(descriptor_.get(), &status) == 0 ? std::optional(status.st_uid) : std::nullopt;
}

std::vector<std::string> Folder::subfolders(std::string_view prefix) const {
  std::vector<std::string> names;
  const Descriptor listing = open_if_there(descriptor_.get(), ".", O_DIRECTORY);
  alignas(dirent64) std::array<char, 8192> entries;
  for (ssize_t size = 0; (size = getdents64(listing.get(), entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      at += entry->d_reclen;
      const std::string_view name = entry->d_name;
      const bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
      if (may_be_folder && name.starts_with(prefix) && !name.starts_with('.')) names.emplace_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

std::string Folder::read(const std::string& name) const {
  constexpr std::size_t kMostBytes = 1U << 16U;
  // The kernel hands out whole lines, up to a page at a time, so a read far short of that was the last.
  constexpr ssize_t kSurelyLast = 3072;
  std::string text;
  if (!exists()) return text;
  const Descriptor file = open_if_there(descriptor_.get(), name, O_NOFOLLOW | O_NONBLOCK);
  std::array<char, 4096> piece;
  while (file.get() >= 0 && text.size() < kMostBytes) {
    const ssize_t count = ::read(file.get(), piece.data(), piece.size());
    if (count < 0) return {};
    text.append(piece.data(), count);
    if (count < kSurelyLast) break;
  }
  return text;
}

Reading Folder::number(const std::string& name) const { return whole_number(trim(read(name))); }

Reading field(std::string_view lines, std::string_view word) {
  for (std::size_t at = lines.find(word); at != std::string_view::npos; at = lines.find(word, at + 1)) {
    std::string_view rest = lines.substr(at + word.size());
    if ((at > 0 && lines[at - 1] != '\n') || !(rest.starts_with(' ') || rest.starts_with('\t'))) continue;
    rest = trim(rest.substr(0, rest.find('\n')));
    return whole_number(rest.substr(0, rest.find_first_of(" \t")));
  }
  return std::nullopt;
}

}  // namespace jobsum::exporter::node
