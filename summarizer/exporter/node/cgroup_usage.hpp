#pragma once
#include "cgroup_tree.hpp"

namespace jobsum::exporter::node {

/// How Princeton's exporter writes v2's "max".
inline constexpr double kNoLimit = -1;

/// In seconds, bytes and counts.
struct Usage {
  Reading cpu_total;
  Reading cpu_user;
  Reading cpu_system;
  Reading cpus;
  Reading rss;
  Reading cache;
  Reading shmem;
  Reading used;
  Reading peak;
  Reading limit;
  Reading failures;
  /// Left empty on v1, where the kernel does not add up a cgroup's children.
  Reading oom_kills;
  Reading used_with_swap;
  Reading limit_with_swap;
  Reading failures_with_swap;

  bool operator==(const Usage&) const = default;
};

/// Of a job, step or task.
[[nodiscard]] Usage read_usage(const CgroupTree& tree, const std::string& path);

}  // namespace jobsum::exporter::node
