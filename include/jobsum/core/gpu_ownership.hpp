#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "jobsum/core/text.hpp"

// The files that say which job holds a GPU, as Princeton's prolog writes them: each is named by a GPU's index
// or UUID, and holds "<job id> <uid>". The plugin uses this too, so it needs nothing linked.
namespace jobsum {

inline constexpr std::string_view kGpuOwnershipFolder = "/run/gpustat";

struct GpuClaim {
  std::uint32_t job = 0;
  std::optional<std::uint32_t> uid;

  [[nodiscard]] static std::optional<GpuClaim> parse(std::string_view text) {
    text = text.substr(0, text.find('\n'));
    const std::size_t space = text.find(' ');
    const auto id = parse_number<std::uint32_t>(text.substr(0, space));
    if (!id || *id == 0) return std::nullopt;
    return GpuClaim{
        *id, parse_number<std::uint32_t>(space == std::string_view::npos ? "" : text.substr(space + 1))};
  }

  [[nodiscard]] std::string text() const {
    return (uid ? std::to_string(job) + ' ' + std::to_string(*uid) : std::to_string(job)) + '\n';
  }
};

}  // namespace jobsum
