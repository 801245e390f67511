#include "jobsum/pipeline/health.hpp"

#include <fmt/format.h>

namespace jobsum {

std::string Health::to_metrics() const {
  std::string text;
  const auto describe = [&](std::string_view name, std::string_view type, std::string_view help) {
    text += fmt::format("# HELP jobsum_worker_{0} {2}\n# TYPE jobsum_worker_{0} {1}\n", name, type, help);
  };
  describe("runs_total", "counter", "Values written, by kind, and tries that failed.");
  for (const auto& [name, outcome] : {std::pair("stored", Outcome::stored),
                                      {"short", Outcome::short_run},
                                      {"no_data", Outcome::no_data},
                                      {"failed", Outcome::failed}}) {
    text += fmt::format("jobsum_worker_runs_total{{outcome=\"{}\"}} {}\n", name, tally[outcome]);
  }
  describe("lag_seconds", "gauge", "How long ago the oldest run ended that is known to need a summary.");
  text += fmt::format("jobsum_worker_lag_seconds {}\n", lag.count());
  describe("last_success_timestamp_seconds", "gauge",
           "When slurmdbd last answered a sweep; 0 if it never has.");
  text += fmt::format("jobsum_worker_last_success_timestamp_seconds {}\n",
                      last_success.time_since_epoch().count());
  return text;
}

}  // namespace jobsum
