#include "cgroup_metrics.hpp"

#include <fmt/format.h>

#include <array>
#include <set>

namespace jobsum::exporter::node {
namespace {

struct UsageMetric {
  Metric metric;
  Reading Usage::*reading;
};

// The inherited counters are gauges, as in Princeton's exporter.
constexpr std::array<UsageMetric, 15> kUsageMetrics{{
    {{"cgroup_cpu_total_seconds", "CPU time so far."}, &Usage::cpu_total},
    {{"cgroup_cpu_user_seconds", "CPU time so far in user mode."}, &Usage::cpu_user},
    {{"cgroup_cpu_system_seconds", "CPU time so far in the kernel."}, &Usage::cpu_system},
    {{"cgroup_cpus", "Hardware threads in the cpuset."}, &Usage::cpus},
    {{"cgroup_memory_rss_bytes", "Anonymous memory and swap cache."}, &Usage::rss},
    {{"cgroup_memory_cache_bytes", "Page cache, with shared memory."}, &Usage::cache},
    {{"cgroup_memory_shmem_bytes", "Shared memory and tmpfs."}, &Usage::shmem},
    {{"cgroup_memory_used_bytes", "All memory, with the page cache."}, &Usage::used},
    {{"cgroup_memory_peak_bytes", "The kernel's peak of all memory, with the page cache."}, &Usage::peak},
    {{"cgroup_memory_total_bytes", "The memory limit."}, &Usage::limit},
    {{"cgroup_memory_fail_count", "Times at the limit (v1) or out of memory (v2)."}, &Usage::failures},
    {{"cgroup_memory_oom_kills_total", "Processes killed for lack of memory.", Metric::Type::counter},
     &Usage::oom_kills},
    {{"cgroup_memsw_used_bytes", "Memory plus swap."}, &Usage::used_with_swap},
    {{"cgroup_memsw_total_bytes", "The limit on memory plus swap."}, &Usage::limit_with_swap},
    {{"cgroup_memsw_fail_count", "Times that swap was refused."}, &Usage::failures_with_swap},
}};
constexpr Metric kUid{"cgroup_uid", "The job's user id, or -1 if it is not known."};
constexpr Metric kInfo{"cgroup_info", "1, with the job's user in its labels."};

void add_usage(const Usage& usage, Labels labels, std::string_view step, std::string_view task,
               Snapshot& snapshot) {
  labels.insert(labels.end(), {{"step", step}, {"task", task}});
  for (const auto& [metric, reading] : kUsageMetrics) snapshot.add(metric, labels, usage.*reading);
}

/// Without the prefix. On v1 a step need not be under every controller.
std::set<std::string> children(const CgroupTree& tree, const std::string& path, std::string_view prefix) {
  std::set<std::string> names;
  for (const Folder* controller : {&tree.cpu, &tree.memory}) {
    for (const std::string& name : Folder(*controller, path).subfolders(prefix)) {
      if (name != prefix) names.insert(name.substr(prefix.size()));
    }
    if (tree.v2) break;
  }
  return names;
}

}  // namespace

Usage CgroupMetrics::read_part(const CgroupTree& tree, const JobCgroup& job, const std::string& path,
                               const Usage& parent) const {
  Usage usage = read_usage(tree, path);
  if (usage == Usage{}) return usage;
  if (!tree.v2) usage.oom_kills = ledger_.kills(job, path);
  if (!usage.cpus) usage.cpus = parent.cpus;
  for (const auto limit : {&Usage::limit, &Usage::limit_with_swap}) {
    if (usage.*limit == kNoLimit && parent.*limit) usage.*limit = parent.*limit;
  }
  return usage;
}

void CgroupMetrics::add_steps(const CgroupTree& tree, const JobCgroup& job, const Usage& whole,
                              const Labels& labels, Snapshot& snapshot) const {
  for (const std::string& step : children(tree, job.path, "step_")) {
    const std::string path = fmt::format("{}/step_{}", job.path, step);
    const Usage usage = read_part(tree, job, path, whole);
    add_usage(usage, labels, step, "", snapshot);
    const std::string tasks = tree.v2 ? path + "/user" : path;
    for (const std::string& task : children(tree, tasks, "task_"))
      add_usage(read_part(tree, job, fmt::format("{}/task_{}", tasks, task), usage), labels, step, task,
                snapshot);
  }
}

void CgroupMetrics::add(const CgroupTree& tree, const Folder& proc, JobIdentities& identities,
                        Snapshot& snapshot) {
  if (!tree.v2) ledger_.update(tree, proc);
  std::set<Labels> added;
  for (const JobCgroup& job : tree.jobs) {
    Labels labels{{"jobid", job.id}};
    // One job can run on several of a host's slurmd.
    if (tree.slurmds > 1 && !job.node.empty()) labels.emplace_back("slurm_node", job.node);
    const Usage usage = read_part(tree, job, job.path, {});
    if (usage == Usage{} || !added.insert(labels).second) continue;
    add_usage(usage, labels, "", "", snapshot);
    if (detail_.steps) add_steps(tree, job, usage, labels, snapshot);

    const auto uid = detail_.user_names ? identities.uid(job, tree, proc) : job.uid;
    snapshot.add(kUid, labels, uid ? static_cast<double>(*uid) : -1);
    if (!detail_.user_names || !uid) continue;
    labels.insert(labels.end(),
                  {{"uid", std::to_string(*uid)}, {"username", identities.user_name(job, *uid)}});
    snapshot.add(kInfo, labels, 1);
  }
}

}  // namespace jobsum::exporter::node
