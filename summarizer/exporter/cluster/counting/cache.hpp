#pragma once
#include <functional>
#include <future>

#include "jobsum/core/time.hpp"
#include "totals.hpp"

namespace jobsum::exporter {

/// Stands between the scrapers and slurmctld. One load runs at a time, in a thread of its own, because a call
/// into libslurm cannot be cut short. Use it from one thread.
class Cache {
 public:
  struct Timing {
    /// The next load starts no sooner than this after the last one ended, however that went.
    Milliseconds period = 10s;
    /// Nobody waits for a load that has run this long. Prometheus gives up after 10 s by default.
    Milliseconds timeout = 8s;
  };

  Cache(std::function<Totals()> load, Timing timing) : load_(std::move(load)), timing_(timing) {}

  /// Null if the latest load failed or is overdue. Valid until the next call.
  [[nodiscard]] const Totals* get();

 private:
  using Clock = std::chrono::steady_clock;

  struct Outcome {
    std::optional<Totals> totals;
    std::string failure;
    Clock::time_point ended;
  };

  [[nodiscard]] Outcome attempt() const;
  [[nodiscard]] bool ends_by(Clock::time_point time) const;
  void log_change(const std::string& failure);

  std::function<Totals()> load_;
  Timing timing_;
  std::string logged_failure_;
  Clock::time_point deadline_;
  std::shared_future<Outcome> latest_;
};

}  // namespace jobsum::exporter
