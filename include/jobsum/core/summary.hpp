#pragma once
#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jobsum {

/// Empty if nobody measured it. docs/format.md defines each figure.
using Figure = std::optional<double>;

struct Gpu {
  Figure total_memory_bytes;
  Figure used_memory_bytes;
  Figure utilization_percent;
  Figure idle_percent;
  Figure idle_at_end_seconds;
  Figure energy_joules;
  Figure sm_activity_percent;
  /// Only where it is below 1.
  Figure coverage;
  std::string model;

  /// It has all that other readers of JS1 need.
  [[nodiscard]] bool complete() const {
    return total_memory_bytes > 0 && used_memory_bytes && utilization_percent;
  }
  bool operator==(const Gpu&) const = default;
};

/// Usage may exceed the allocation here; js1::encode clamps it for other readers.
struct Node {
  Figure total_memory_bytes;
  Figure used_memory_bytes;
  Figure cpu_seconds;
  Figure cpus;
  /// Only where cpu_seconds was scaled over a gap in the samples.
  Figure measured_cpu_seconds;
  /// Only where it is below 1.
  Figure coverage;
  /// The kernel's own, which counts the page cache.
  Figure peak_memory_bytes;
  /// Never 0: one that ends the job comes after the last sample, so none seen proves nothing.
  Figure oom_kills;
  std::map<std::string, Gpu> gpus;

  /// It has all that other readers of JS1 need.
  [[nodiscard]] bool complete() const {
    return total_memory_bytes > 0 && cpus > 0 && used_memory_bytes && cpu_seconds;
  }
  [[nodiscard]] bool has_complete_gpu() const {
    return std::ranges::any_of(gpus, [](const auto& entry) { return entry.second.complete(); });
  }
  bool operator==(const Node&) const = default;
};

/// The whole job in up to 32 equal spans from start to end, as percentages of what it had.
struct Timeline {
  std::vector<Figure> cpu;
  std::vector<Figure> memory;
  std::vector<Figure> gpu;
  std::vector<Figure> gpu_memory;

  bool operator==(const Timeline&) const = default;
};

/// Figures for the whole job. Each used and total pair is summed over the devices that have both.
struct Totals {
  /// How many nodes have both CPU and memory figures, and how many GPUs have a utilization.
  Figure nodes;
  Figure gpus;
  Figure cpus;
  Figure cpu_seconds;
  Figure total_memory_bytes;
  Figure used_memory_bytes;
  /// Of the node where it was highest.
  Figure peak_memory_bytes;
  Figure oom_kills;
  Figure gpu_utilization_percent;
  Figure gpu_total_memory_bytes;
  Figure gpu_used_memory_bytes;
  Figure gpu_idle_percent;
  /// How long all GPUs had been idle when the run ended.
  Figure gpu_idle_at_end_seconds;
  Figure gpu_energy_joules;
  Figure gpu_sm_activity_percent;
  /// Several are joined by commas.
  std::string gpu_model;

  bool operator==(const Totals&) const = default;
};

/// What was given up to fit AdminComment. Each step includes those before it.
enum class Shrinkage { none, no_extras, three_digits, two_digits, some_nodes };

struct Summary {
  std::map<std::string, Node> nodes;
  double elapsed_seconds = 0;
  int gpus = 0;
  /// The share of the run's nodes, GPUs and time that was seen. jobstats states none.
  Figure coverage;
  std::vector<std::string> missing_nodes;
  /// GPU figures are those of whole devices that other jobs could use too.
  bool shares_gpus = false;
  Timeline timeline;
  /// Someone else's comment, which this summary took the place of.
  std::string replaced_comment;
  Shrinkage shrinkage = Shrinkage::none;
  /// Only if it was shrunk: the totals from before.
  std::optional<Totals> exact_totals;
  /// A later jobsum wrote it, and may have put in more than this one can read.
  bool from_later_release = false;

  [[nodiscard]] bool partial() const { return coverage.value_or(1) < 1; }
  [[nodiscard]] Totals totals() const;
  bool operator==(const Summary&) const = default;
};

/// 100 * used / total, if both are known and the total is above 0.
[[nodiscard]] Figure percent(Figure used, Figure total);
/// CPU time as a percentage of what those CPUs could have given.
[[nodiscard]] Figure cpu_percent(Figure cpu_seconds, Figure cpus, double elapsed_seconds);

}  // namespace jobsum
