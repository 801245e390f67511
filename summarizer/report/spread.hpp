#pragma once
#include <optional>
#include <span>
#include <vector>

#include "jobsum/core/summary.hpp"

namespace jobsum::report {

/// How one figure varies over nodes or tasks.
struct Spread {
  std::size_t known = 0;
  double lowest = 0;
  double median = 0;
  /// Nine in ten are at or below it.
  double ninetieth = 0;
  double highest = 0;
  /// Positions in the input, furthest from the median first.
  std::vector<std::size_t> outliers;
};

/// Empty if no value is known. An outlier lies beyond Tukey's fences, and further from the median than both
/// a fifth of it and `least_gap`, so that nothing stands out among values that are all but equal.
[[nodiscard]] std::optional<Spread> spread_of(std::span<const Figure> values, double least_gap);

}  // namespace jobsum::report
