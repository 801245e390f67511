#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jobsum/core/run.hpp"
#include "jobsum/core/time.hpp"
#include "jobsum/slurm/tres.hpp"

// What slurmctld holds at one moment.
namespace jobsum::slurm {

struct QueuedJob {
  std::uint32_t id = 0;
  std::uint32_t uid = 0;
  std::string name;
  /// A pending job may list several, with commas.
  std::string partition;
  /// As squeue has it: "RUNNING".
  std::string state;
  /// One of Slurm's fixed words, such as "Resources". Empty unless the job is pending.
  std::string pending_reason;
  /// One record stands for all the tasks of an array that have not started.
  std::uint32_t tasks = 1;
  /// Of each task.
  Allocation requested;
  Allocation allocated;
};

struct ClusterNode {
  std::string name;
  std::string architecture;
  /// As sinfo has it, with its mark: "idle~".
  std::string state;
  std::vector<std::string> partitions;
  double cpus = 0;
  double memory_bytes = 0;
  std::optional<double> allocated_cpus;
  std::optional<double> allocated_memory_bytes;
  std::optional<double> load;
  std::optional<double> free_memory_bytes;
  GpusByType gpus;
  GpusByType allocated_gpus;
};

struct Partition {
  std::string name;
  double nodes = 0;
  double cpus = 0;
  bool up = false;
};

/// What sdiag prints, under the names that slurm.h has for it. Lengths of time are in microseconds.
struct Statistics {
  struct Rpc {
    std::string type;
    std::uint64_t count = 0;
    std::uint64_t microseconds = 0;
  };

  Time taken;
  /// slurmctld's start, the last midnight UTC, or the last `sdiag --reset`. The epoch for its first second.
  Time last_reset;
  std::uint64_t server_thread_count = 0;
  std::uint64_t agent_queue_size = 0;
  std::uint64_t agent_count = 0;
  std::uint64_t agent_thread_count = 0;
  std::uint64_t dbd_agent_queue_size = 0;
  std::uint64_t schedule_cycle_max = 0;
  std::uint64_t schedule_cycle_sum = 0;
  std::uint64_t schedule_cycle_counter = 0;
  std::uint64_t schedule_queue_len = 0;
  std::uint64_t jobs_submitted = 0;
  std::uint64_t jobs_started = 0;
  std::uint64_t jobs_completed = 0;
  std::uint64_t jobs_canceled = 0;
  std::uint64_t jobs_failed = 0;
  std::uint64_t jobs_pending = 0;
  std::uint64_t jobs_running = 0;
  std::uint64_t bf_backfilled_jobs = 0;
  std::uint64_t bf_cycle_counter = 0;
  std::uint64_t bf_cycle_sum = 0;
  std::uint64_t bf_cycle_max = 0;
  std::uint64_t bf_queue_len = 0;
  std::vector<Rpc> rpcs;
};

/// A table is absent, rather than a part of the truth, if PrivateData keeps it from the caller.
struct ClusterState {
  std::optional<std::vector<QueuedJob>> jobs;
  std::optional<std::vector<ClusterNode>> nodes;
  /// Without these, no node lists its partitions.
  std::optional<std::vector<Partition>> partitions;
  Statistics statistics;
};

/// Asks the local slurmctld, and changes nothing there. Throws Error: at once if no controller listens, but
/// only after MessageTimeout if one hangs. Call it from one thread at a time.
[[nodiscard]] ClusterState load_cluster_state();

}  // namespace jobsum::slurm
