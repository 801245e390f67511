#include "spread.hpp"

#include <algorithm>
#include <cmath>

namespace jobsum::report {

std::optional<Spread> spread_of(std::span<const Figure> values, double least_gap) {
  std::vector<double> sorted;
  for (const Figure& value : values) {
    if (value) sorted.push_back(*value);
  }
  if (sorted.empty()) return std::nullopt;
  std::ranges::sort(sorted);
  const auto quantile = [&](double share) {
    const double position = share * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                     position - std::floor(position));
  };
  Spread spread{sorted.size(), sorted.front(), quantile(0.5), quantile(0.9), sorted.back(), {}};

  const double reach = 1.5 * (quantile(0.75) - quantile(0.25));
  const auto distance = [&](std::size_t i) { return std::abs(*values[i] - spread.median); };
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i] || distance(i) <= std::max(least_gap, spread.median / 5)) continue;
    if (*values[i] < quantile(0.25) - reach || *values[i] > quantile(0.75) + reach)
      spread.outliers.push_back(i);
  }
  std::ranges::stable_sort(spread.outliers, std::ranges::greater(), distance);
  return spread;
}

}  // namespace jobsum::report
