#pragma once
#include <map>

#include "cgroup_tree.hpp"

namespace jobsum::exporter::node {

/// Adds up OOM kills on v1, which books each to the victim's own cgroup and forgets it with that cgroup.
class OomLedger {
 public:
  /// It walks all steps and tasks only if the node's own count has changed.
  void update(const CgroupTree& tree, const Folder& proc);
  /// In that cgroup of the job and all below it.
  [[nodiscard]] Reading kills(const JobCgroup& job, const std::string& path) const;

 private:
  using ByCgroup = std::map<std::string, double>;

  std::map<std::string, ByCgroup> by_job_path_;
  Reading node_kills_;
};

}  // namespace jobsum::exporter::node
