#include "oom_ledger.hpp"

#include <fmt/format.h>

namespace jobsum::exporter::node {
namespace {

void note_kills(const Folder& memory, const std::string& path, int levels,
                std::map<std::string, double>& kills) {
  const Folder cgroup(memory, path);
  const Reading own = field(cgroup.read("memory.oom_control"), "oom_kill");
  // A job can have thousands of steps, so only its own 0 is kept.
  if (own > 0 || (own && kills.empty())) kills[path] = *own;
  if (levels == 0) return;
  for (const std::string& name : cgroup.subfolders())
    note_kills(memory, fmt::format("{}/{}", path, name), levels - 1, kills);
}

}  // namespace

void OomLedger::update(const CgroupTree& tree, const Folder& proc) {
  constexpr int kStepsAndTasks = 2;
  const Reading node_kills = field(proc.read("vmstat"), "oom_kill");
  const bool none_since = node_kills && node_kills == node_kills_;
  std::map<std::string, ByCgroup> current;
  for (const JobCgroup& job : tree.jobs) {
    ByCgroup& kills = current[job.path] = by_job_path_[job.path];
    if (!none_since || kills.empty())
      note_kills(tree.memory, job.path, none_since ? 0 : kStepsAndTasks, kills);
  }
  by_job_path_ = std::move(current);
  node_kills_ = node_kills;
}

Reading OomLedger::kills(const JobCgroup& job, const std::string& path) const {
  const auto found = by_job_path_.find(job.path);
  if (found == by_job_path_.end() || found->second.empty()) return std::nullopt;
  double sum = 0;
  for (const auto& [cgroup, count] : found->second) {
    if (cgroup.starts_with(path) && (cgroup.size() == path.size() || cgroup[path.size()] == '/'))
      sum += count;
  }
  return sum;
}

}  // namespace jobsum::exporter::node
