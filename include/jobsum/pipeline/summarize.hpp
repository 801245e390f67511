#pragma once
#include <optional>
#include <span>
#include <vector>

#include "jobsum/core/ports.hpp"
#include "jobsum/core/summary.hpp"

namespace jobsum {

struct Reduction {
  /// Empty if the server has nothing from which a summary can be stored.
  std::optional<Summary> summary;
  std::optional<Error> failure;
  /// False while more of the run's samples may be on their way to the server.
  bool ready = true;
};

/// One reduction for each run. A run that ended after `settled` is ready only once its samples show it.
/// Throws Outage.
[[nodiscard]] std::vector<Reduction> summarize(SampleSource& source, std::span<const Run* const> runs,
                                               Instant settled = Instant::max());

/// It ran for under two scrape intervals, which is too short to judge by samples.
[[nodiscard]] inline bool is_short(const Run& run, Milliseconds scrape_interval) {
  return run.elapsed() < 2 * scrape_interval;
}

}  // namespace jobsum
