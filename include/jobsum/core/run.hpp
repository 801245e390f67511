#pragma once
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jobsum/core/error.hpp"
#include "jobsum/core/time.hpp"

namespace jobsum {

enum class State : std::uint8_t {
  pending,
  running,
  suspended,
  completed,
  cancelled,
  failed,
  timeout,
  node_fail,
  preempted,
  boot_fail,
  deadline,
  out_of_memory,
  requeued,
  resizing,
  revoked,
  unknown,
};

/// As sacct prints it.
[[nodiscard]] std::string_view to_string(State state);

/// A job as people name it: 123, the array task 123_4, or the het component 123+1.
struct JobId {
  enum class Kind : std::uint8_t { plain, array_task, het_component };

  std::uint32_t number = 0;
  Kind kind = Kind::plain;
  std::uint32_t index = 0;

  /// Throws UsageError.
  [[nodiscard]] static JobId parse(std::string_view text);
  bool operator==(const JobId&) const = default;
};

[[nodiscard]] std::string to_string(const JobId& id);

/// Tells one accounting record from all others of its cluster.
struct RunKey {
  std::uint32_t id = 0;
  Time end;
  State state = State::unknown;

  // NOLINTNEXTLINE(modernize-use-nullptr,readability-implicit-bool-conversion): misread by clang-tidy 14
  friend auto operator<=>(const RunKey&, const RunKey&) = default;
};

/// What Slurm gave a run, over all its nodes.
struct Allocation {
  std::optional<double> cpus;
  std::optional<double> memory_bytes;
  /// Empty where Slurm does not account for GPUs.
  std::optional<int> gpus;
  /// It holds part of a GPU (gres/shard or gres/mps), which other jobs may use too.
  bool shares_gpus = false;
  /// Before Slurm 24.11, a record can end before its start was sent, and until then lists one node only.
  std::size_t nodes = 0;

  [[nodiscard]] bool may_have_gpus() const { return gpus.value_or(1) > 0 || shares_gpus; }
};

/// What the user asked for. Slurm may have rounded it up to whole cores or nodes.
struct Submission {
  enum class Memory : std::uint8_t { per_node, per_cpu, whole_node };

  std::optional<double> cpus;
  std::optional<double> memory_bytes;
  Memory memory = Memory::per_node;
  /// As far as the command line tells.
  bool exclusive = false;
  bool interactive = false;
};

/// What Slurm itself measured of a run's steps.
struct StepTotals {
  std::optional<double> cpu_seconds;
  /// The largest step's, summed over its tasks.
  std::optional<double> peak_memory_bytes;
  /// Of any step that srun started.
  std::uint32_t most_tasks = 0;
  /// A step's figures arrive with its end, which can come after the job's, or be lost.
  bool unfinished = false;
};

/// One accounting record. Each requeue, resize, array task and het component has its own.
struct Run {
  std::string cluster;
  /// The raw id, which exporters use.
  std::uint32_t id = 0;
  JobId public_id;
  /// From Slurm 26.05 cgroups may be named by this instead of the id.
  std::string sluid;
  State state = State::unknown;
  Time submit;
  std::optional<Time> start;
  std::optional<Time> end;
  Seconds suspended{};
  /// Its cgroups and their counters are older than its start.
  bool follows_resize = false;
  std::vector<std::string> nodes;
  /// Why its record is of no use. One such record must not keep the others from being read.
  std::optional<Error> flaw;
  Allocation allocation;
  std::string comment;

  std::string name;
  std::string user;
  std::string account;
  std::string partition;
  std::string qos;
  /// Empty if there is no limit.
  std::optional<Seconds> time_limit;
  Submission asked;
  /// Array tasks that have not started share one record.
  int unstarted_tasks = 0;

  [[nodiscard]] RunKey key() const { return {id, end.value_or(Time{}), state}; }
  /// Orders a job's runs. A requeue keeps the order of submit times, except within one second.
  [[nodiscard]] std::pair<Time, Time> age() const { return {submit, end.value_or(Time::max())}; }
  /// Only for a run that has started and ended.
  [[nodiscard]] Window window() const { return {start.value(), end.value()}; }
  /// Without the time suspended. Only for a run that has started and ended.
  [[nodiscard]] Seconds elapsed() const { return std::max(0s, end.value() - start.value() - suspended); }
};

/// Of the runs that were found for an id, that job's own, oldest first: without the other parts of an array
/// or het job whose raw id it is.
[[nodiscard]] std::vector<Run> runs_of(const JobId& id, std::vector<Run> found);

}  // namespace jobsum
