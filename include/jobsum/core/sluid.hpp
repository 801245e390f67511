#pragma once
#include <cstdint>
#include <string>
#include <string_view>

// From Slurm 26.05 a run's cgroup may be named by this id: "s" and 13 digits of base 32.
namespace jobsum::sluid {

inline constexpr std::string_view kDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
inline constexpr std::size_t kLength = 14;

[[nodiscard]] inline bool is_one(std::string_view text) {
  return text.size() == kLength && text.front() == 's' &&
         text.find_first_not_of(kDigits, 1) == std::string_view::npos;
}

[[nodiscard]] inline std::string to_text(std::uint64_t number) {
  std::string text = "s";
  for (int shift = 60; shift >= 0; shift -= 5) text += kDigits[(number >> shift) & 31U];
  return text;
}

}  // namespace jobsum::sluid
