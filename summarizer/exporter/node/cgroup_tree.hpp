#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "folder.hpp"

namespace jobsum::exporter::node {

struct TreeOptions {
  std::string root = "/sys/fs/cgroup";
  /// On v2, the one scope to read. Empty to search.
  std::string scope;
  /// Of a host with several slurmd, the one node to read. Empty for all.
  std::string node;
};

struct JobCgroup {
  /// The number or the SLUID, as the path has it.
  std::string id;
  /// Slurm's name for the node, if the path has it.
  std::string node;
  /// Below each controller's folder.
  std::string path;
  /// Only v1 has it in the path.
  std::optional<std::uint32_t> uid;
};

/// Slurm's cgroups as they are now, in whichever layout.
class CgroupTree {
 public:
  /// Throws Error if the root is not there.
  explicit CgroupTree(const TreeOptions& options);

  bool v2 = false;
  /// On v2 each is the root.
  Folder cpu;
  Folder memory;
  Folder cpuset;
  /// How many slurmd have a folder for their jobs. With none, Slurm may be running jobs without cgroups.
  std::size_t slurmds = 0;
  std::vector<JobCgroup> jobs;

 private:
  void find_v1_jobs(const TreeOptions& options);
  void find_v2_jobs(const TreeOptions& options);
};

/// The number or SLUID of the job that a /proc/PID/cgroup file names. Empty if there is none.
[[nodiscard]] std::string job_of_process(std::string_view cgroup_file);

}  // namespace jobsum::exporter::node
