#include "census.hpp"

#include <array>

#include "jobsum/core/user.hpp"

namespace jobsum::exporter {
namespace {

std::optional<double> unless_zero(std::optional<double> value) { return value == 0 ? std::nullopt : value; }

void count_jobs(Totals& totals, const std::vector<slurm::QueuedJob>& jobs, const Detail& detail) {
  std::map<unsigned, std::string> user_names;
  Labels labels;
  for (const slurm::QueuedJob& job : jobs) {
    const auto of_all_tasks = [&](std::optional<double> each) {
      return each ? std::optional(*each * job.tasks) : std::nullopt;
    };
    const auto nodes = [&](const Allocation& each) { return of_all_tasks(unless_zero(each.nodes)); };
    labels = {{"partition", job.partition}};
    if (!job.pending_reason.empty()) {
      totals.add(
          {labels.front(), {"reason", job.pending_reason}},
          {{{"slurm_jobs_pending_by_reason", "Pending jobs and array tasks, by why they wait."}, job.tasks}});
    }
    if (detail.job_name) labels.emplace_back("name", job.name);
    labels.emplace_back("state", job.state);
    if (detail.user) {
      std::string& name = user_names[job.uid];
      if (name.empty()) name = user_name(job.uid);
      labels.emplace_back("user", name);
    }
    if (detail.job_id) labels.emplace_back("id", std::to_string(job.id));
    const Allocation& asked = job.requested;
    const Allocation& given = job.allocated;
    totals.add(
        labels,
        {
            {{"slurm_jobs_num", "Jobs and array tasks that slurmctld holds."}, job.tasks},
            {{"slurm_jobs_cpus_req", "CPUs that they asked for."}, of_all_tasks(asked.cpus)},
            {{"slurm_jobs_cpus_alloc", "CPUs that they were given."}, of_all_tasks(given.cpus)},
            {{"slurm_jobs_mem_req_bytes", "Memory that they asked for."}, of_all_tasks(asked.memory_bytes)},
            {{"slurm_jobs_mem_alloc_bytes", "Memory that they were given."},
             of_all_tasks(given.memory_bytes)},
            {{"slurm_jobs_nodes_req", "Nodes that they asked for."}, nodes(asked)},
            {{"slurm_jobs_nodes_alloc", "Nodes that they were given; a shared one counts for each."},
             nodes(given)},
        });
  }
}

/// Turns "idle~" into state="idle" and flag="powered_down".
Labels state_labels(std::string_view state) {
  static constexpr std::array<std::pair<char, std::string_view>, 10> kMarks{{
      {'*', "not_responding"},
      {'~', "powered_down"},
      {'#', "powering_up"},
      {'!', "power_down_pending"},
      {'%', "powering_down"},
      {'$', "maintenance"},
      {'@', "reboot_pending"},
      {'^', "reboot_issued"},
      {'-', "planned"},
      {'+', "completing"},
  }};
  for (const auto& [mark, flag] : kMarks) {
    if (state.ends_with(mark)) return {{"state", state.substr(0, state.size() - 1)}, {"flag", flag}};
  }
  return {{"state", state}, {"flag", "none"}};
}

/// The same three counts exist by partition and for the cluster, since a sum over partitions that overlap
/// would count a node twice.
struct NodeMetrics {
  Metric nodes;
  Metric gpus;
  Metric allocated_gpus;
};

constexpr NodeMetrics kByPartition{
    {"slurm_nodes_state", "Nodes of the partition in that state."},
    {"slurm_nodes_gpus", "GPUs on the partition's nodes."},
    {"slurm_nodes_gpus_alloc", "GPUs on the partition's nodes that jobs hold."}};
constexpr NodeMetrics kWholeCluster{{"slurm_cluster_nodes", "Nodes in that state, each counted once."},
                                    {"slurm_cluster_gpus", "GPUs, each counted once."},
                                    {"slurm_cluster_gpus_alloc", "GPUs that jobs hold, each counted once."}};

void count_state_and_gpus(Totals& totals, const slurm::ClusterNode& node, const Labels& place,
                          const NodeMetrics& metrics) {
  totals.add(joined(place, state_labels(node.state)), {{metrics.nodes, 1}});
  for (const auto& [type, count] : node.gpus) {
    if (count > 0)
      totals.add(joined(place, {{"type", type}}), {{metrics.gpus, count}, {metrics.allocated_gpus, 0}});
  }
  // Slurm also lists "gpu:0" as in use on nodes that have none.
  for (const auto& [type, count] : node.allocated_gpus)
    totals.add(joined(place, {{"type", type}}), {{metrics.allocated_gpus, unless_zero(count)}});
}

void count_in_partition(Totals& totals, const slurm::ClusterNode& node, const std::string& partition,
                        const Detail& detail) {
  Labels labels{{"partition", partition}};
  if (detail.node_name) labels.emplace_back("name", node.name);
  if (detail.node_arch) labels.emplace_back("arch", node.architecture);
  const auto shown = [&](std::optional<double> value) { return detail.zeros ? value : unless_zero(value); };
  totals.add(
      labels,
      {
          {{"slurm_nodes_cpus", "CPUs on the partition's nodes."}, shown(node.cpus)},
          {{"slurm_nodes_cpus_alloc", "CPUs there that jobs hold."}, shown(node.allocated_cpus)},
          {{"slurm_nodes_cpu_load", "Sum of the load averages of the nodes that respond."}, shown(node.load)},
          {{"slurm_nodes_mem_total_bytes", "Memory on the partition's nodes."}, shown(node.memory_bytes)},
          {{"slurm_nodes_mem_alloc_bytes", "Memory there that jobs hold."},
           shown(node.allocated_memory_bytes)},
          {{"slurm_nodes_mem_free_bytes", "Free memory of the nodes that respond."},
           shown(node.free_memory_bytes)},
      });
  count_state_and_gpus(totals, node, labels, kByPartition);
}

void count_partition(Totals& totals, const slurm::Partition& partition) {
  totals.add({{"name", partition.name}},
             {{{"slurm_partitions_total_nodes", "Nodes in the partition."}, partition.nodes},
              {{"slurm_partitions_total_cpus", "CPUs in the partition."}, partition.cpus},
              {{"slurm_partitions_state", "1 if the partition is UP, else 0."}, partition.up ? 1 : 0}});
}

}  // namespace

Totals take_census(const slurm::ClusterState& state, const Detail& detail) {
  Totals totals;
  const auto visible = [&](std::string_view data, const auto& table) {
    constexpr Metric kVisible{"slurm_data_visible", "0 if PrivateData keeps that data from the exporter."};
    totals.add({{"data", data}}, {{kVisible, table ? 1 : 0}});
    return table.has_value();
  };
  if (visible("jobs", state.jobs)) count_jobs(totals, *state.jobs, detail);
  if (visible("nodes", state.nodes)) {
    for (const slurm::ClusterNode& node : *state.nodes) {
      count_state_and_gpus(totals, node, {}, kWholeCluster);
      for (const std::string& partition : node.partitions)
        count_in_partition(totals, node, partition, detail);
    }
  }
  if (visible("partitions", state.partitions)) {
    for (const slurm::Partition& partition : *state.partitions) count_partition(totals, partition);
  }
  return totals;
}

}  // namespace jobsum::exporter
