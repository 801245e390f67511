#pragma once
#include "cgroup_usage.hpp"
#include "job_identities.hpp"
#include "jobsum/exporter/snapshot.hpp"
#include "oom_ledger.hpp"

namespace jobsum::exporter::node {

struct CgroupDetail {
  bool steps = false;
  bool user_names = false;
};

/// Gives the jobs' cgroups the names and labels of Princeton's cgroup exporter.
class CgroupMetrics {
 public:
  explicit CgroupMetrics(CgroupDetail detail) : detail_(detail) {}

  void add(const CgroupTree& tree, const Folder& proc, JobIdentities& identities, Snapshot& snapshot);

 private:
  /// A step or task that has no limit of its own takes its parent's.
  [[nodiscard]] Usage read_part(const CgroupTree& tree, const JobCgroup& job, const std::string& path,
                                const Usage& parent) const;
  void add_steps(const CgroupTree& tree, const JobCgroup& job, const Usage& whole, const Labels& labels,
                 Snapshot& snapshot) const;

  CgroupDetail detail_;
  OomLedger ledger_;
};

}  // namespace jobsum::exporter::node
