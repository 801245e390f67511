#include "jobsum/slurm/cluster_state.hpp"

#include <span>

#include "controller.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/slurm/local_cluster.hpp"
#include "private_data.hpp"
#include "releases.hpp"
#include "statistics.hpp"

namespace jobsum::slurm {
namespace {

using PartitionTable = std::unique_ptr<partition_info_msg_t, void (*)(partition_info_msg_t*)>;

QueuedJob to_queued_job(const slurm_job_info_t& record) {
  QueuedJob job;
  job.id = record.job_id;
  job.uid = record.user_id;
  job.name = text_of(record.name);
  job.partition = text_of(record.partition);
  job.state = slurm_job_state_string(record.job_state);
  // The text of an array's task ids is cut short at 64 bytes.
  if (record.array_bitmap != nullptr) job.tasks = slurm_bit_set_count(record.array_bitmap);
  job.requested = parse_named_allocation(text_of(record.tres_req_str));
  // A requeued job is pending while it still gives up its nodes, and may keep its last allocation after that.
  if ((record.job_state & (JOB_STATE_BASE | JOB_COMPLETING)) == JOB_PENDING) {
    job.pending_reason = reason_of(record);
  } else {
    job.allocated = parse_named_allocation(text_of(record.tres_alloc_str));
  }
  return job;
}

std::vector<QueuedJob> load_jobs() {
  job_info_msg_t* reply = nullptr;
  if (slurm_load_jobs(0, &reply, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
    throw controller_failure("its jobs");
  const std::unique_ptr<job_info_msg_t, void (*)(job_info_msg_t*)> owner(reply, slurm_free_job_info_msg);
  std::vector<QueuedJob> jobs;
  jobs.reserve(reply->record_count);
  for (const slurm_job_info_t& record : std::span(reply->job_array, reply->record_count)) {
    // Another cluster of the federation runs a revoked job.
    if ((record.job_state & JOB_REVOKED) == 0) jobs.push_back(to_queued_job(record));
  }
  return jobs;
}

ClusterNode to_cluster_node(const node_info_t& record) {
  ClusterNode node;
  node.name = record.name;
  node.architecture = text_of(record.arch);
  node.state = lower_case(slurm_node_state_string(record.node_state));
  const std::string partitions = text_of(record.partitions);
  for (const std::string_view partition : split(partitions, ",")) node.partitions.emplace_back(partition);
  node.cpus = record.cpus;
  node.memory_bytes = static_cast<double>(record.real_memory) * 0x1p20;
  const Allocation allocated = allocated_on(record);
  node.allocated_cpus = allocated.cpus;
  node.allocated_memory_bytes = allocated.memory_bytes;
  // slurmctld keeps the last figures of a node that fell silent, and later releases give a load of 0 to one
  // that never spoke.
  const bool silent = (record.node_state & (NODE_STATE_NO_RESPOND | NODE_STATE_POWERED_DOWN)) != 0;
  if (!silent && record.free_mem != NO_VAL64) {
    node.free_memory_bytes = static_cast<double>(record.free_mem) * 0x1p20;
    if (record.cpu_load != NO_VAL) node.load = record.cpu_load / 100.0;
  }
  node.gpus = parse_gpus(text_of(record.gres));
  node.allocated_gpus = parse_gpus(text_of(record.gres_used));
  return node;
}

std::vector<ClusterNode> load_cluster_nodes(partition_info_msg_t* partitions) {
  NodeTable table(SHOW_DETAIL | SHOW_MIXED);
  if (partitions != nullptr) table.note_partitions(*partitions);
  std::vector<ClusterNode> nodes;
  for (const node_info_t& record : table.nodes()) {
    if (record.name != nullptr) nodes.push_back(to_cluster_node(record));
  }
  return nodes;
}

PartitionTable load_partitions() {
  partition_info_msg_t* reply = nullptr;
  if (slurm_load_partitions(0, &reply, SHOW_ALL) != SLURM_SUCCESS) throw controller_failure("its partitions");
  return {reply, slurm_free_partition_info_msg};
}

std::vector<Partition> to_partitions(const partition_info_msg_t& table) {
  std::vector<Partition> partitions;
  for (const partition_info_t& record : std::span(table.partition_array, table.record_count)) {
    partitions.push_back({text_of(record.name), static_cast<double>(record.total_nodes),
                          static_cast<double>(record.total_cpus), record.state_up == PARTITION_UP});
  }
  return partitions;
}

}  // namespace

ClusterState load_cluster_state() {
  std::ignore = configured_cluster();
  require_a_controller();
  const unsigned hidden = hidden_from_caller();
  ClusterState state;
  PartitionTable partitions(nullptr, slurm_free_partition_info_msg);
  if ((hidden & PRIVATE_DATA_PARTITIONS) == 0) {
    partitions = load_partitions();
    state.partitions = to_partitions(*partitions);
  }
  if ((hidden & PRIVATE_DATA_NODES) == 0) state.nodes = load_cluster_nodes(partitions.get());
  if ((hidden & PRIVATE_DATA_JOBS) == 0) state.jobs = load_jobs();
  state.statistics = load_statistics();
  return state;
}

}  // namespace jobsum::slurm
