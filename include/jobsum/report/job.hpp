#pragma once
#include <algorithm>
#include <optional>
#include <string>

#include "jobsum/core/run.hpp"
#include "jobsum/core/summary.hpp"

namespace jobsum::report {

/// A summary's overall figures, and how far they can be trusted.
struct Efficiency {
  Efficiency(const Run& run, const Summary& summary);

  Totals totals;
  double seconds = 0;
  /// How many the run had.
  double nodes = 0;
  int gpus = 0;
  bool shares_gpus = false;
  Figure cpu_percent;
  Figure memory_percent;
  Figure gpu_percent;
  Figure gpu_memory_percent;
  /// Empty unless the summary lists every node.
  Figure peak_node_memory_bytes;
  /// The most cores that were busy in any span of the timeline or, without one, on average.
  Figure peak_busy_cpus;
  /// All of them were seen for all of the run.
  bool saw_all_nodes = false;
  bool saw_all_gpus = false;

  [[nodiscard]] bool has_gpus() const { return gpus > 0 || shares_gpus; }
  [[nodiscard]] bool complete() const { return saw_all_nodes && saw_all_gpus; }
};

/// For how long a GPU that had worked was idle at the run's end, if that is long enough to mention.
[[nodiscard]] Figure idle_tail_seconds(Figure idle_at_end_seconds, Figure utilization_percent,
                                       double run_seconds);

/// All that is known of one run.
struct Job {
  /// While it goes on, its end stands at the present.
  Run run;
  bool running = false;
  std::optional<Summary> summary{};
  /// Why there is no summary.
  std::string why_not{};
  StepTotals steps{};
  /// Which of the job's runs it is, from 1.
  std::size_t run_number = 1;
  std::size_t run_count = 1;
  /// Only if it was asked for; empty if Slurm gave none.
  std::optional<std::string> script{};

  /// How many tasks of an array it stands for.
  [[nodiscard]] int tasks() const { return std::max(1, run.unstarted_tasks); }
};

}  // namespace jobsum::report
