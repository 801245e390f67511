#pragma once
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "jobsum/pipeline/verdict.hpp"

namespace jobsum {

struct BackfillPlan {
  /// It selects runs by their end.
  Window window;
  /// If not empty, only these jobs.
  std::vector<JobId> jobs;
  Policy policy;
  bool dry_run = false;
  /// Runs a second.
  std::optional<double> rate_limit;
  int writers = 2;
};

struct BackfillHooks {
  /// Each thread that talks to slurmdbd gets a store of its own.
  std::function<std::unique_ptr<JobStore>()> open_store;
  /// Gets each finished batch, one at a time, with the share of the work that is done.
  std::function<void(std::span<const Verdict>, double)> on_batch;
  /// Once it is true, the batches under way are finished and no more are begun.
  const std::atomic<bool>& stop;
};

/// Reads, summarizes and writes at the same time, holding a bounded number of runs.
/// It stops at the first outage, and then throws it.
void backfill(const BackfillPlan& plan, SampleSource& source, const BackfillHooks& hooks);

}  // namespace jobsum
