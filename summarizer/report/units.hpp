#pragma once
#include <string>
#include <string_view>

#include "jobsum/core/summary.hpp"

// Figures in words. One that nobody measured reads "unknown".
#include "jobsum/core/text.hpp"

namespace jobsum::report {

inline constexpr double kMegabyte = 0x1p20;
inline constexpr double kGigabyte = 0x1p30;
/// How many names a sentence lists before it only counts the rest.
inline constexpr std::size_t kFewNames = 4;

/// In powers of 1024, as Slurm counts: "845.9MB", "64GB".
[[nodiscard]] std::string size_text(Figure bytes);
[[nodiscard]] std::string time_text(Figure seconds);
/// Only no use at all reads "0.0%".
[[nodiscard]] std::string percent_text(Figure percent);
[[nodiscard]] std::string energy_text(double joules);

[[nodiscard]] inline Figure divided(Figure amount, Figure parts) {
  return amount && parts > 0 ? Figure(*amount / *parts) : std::nullopt;
}

}  // namespace jobsum::report
