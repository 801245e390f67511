#pragma once
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <memory>
#include <span>
#include <string>

#include "jobsum/core/error.hpp"
#include "releases.hpp"

namespace jobsum::slurm {

/// For a call to slurmctld that has just failed.
[[nodiscard]] inline Error controller_failure(const std::string& wanted) {
  const std::string cause = slurm_strerror(errno);
  return {"cannot ask slurmctld for " + wanted + ": " + cause,
          Hint{"check that it runs, for instance with `scontrol ping`"}};
}

/// Every other call keeps trying a closed port until MessageTimeout. A ping tries once.
void require_a_controller();

/// It is untold if slurmctld is down, out of reach, or refuses the question, as one of an older release does.
enum class Backlog : std::uint8_t { none, some, untold };

/// Of the messages that slurmdbd has yet to acknowledge.
[[nodiscard]] Backlog controller_backlog();

/// The configuration that slurmctld runs with.
[[nodiscard]] inline std::unique_ptr<slurm_conf_t, void (*)(slurm_conf_t*)> load_configuration() {
  slurm_conf_t* reply = nullptr;
  if (slurm_load_ctl_conf(0, &reply) != SLURM_SUCCESS) throw controller_failure("its configuration");
  return {reply, free_configuration};
}

[[nodiscard]] inline std::unique_ptr<stats_info_response_msg_t, void (*)(stats_info_response_msg_t*)>
ask_for_statistics() {
  stats_info_request_msg_t request{};
  request.command_id = STAT_COMMAND_GET;
  stats_info_response_msg_t* reply = nullptr;
  if (slurm_get_statistics(&reply, &request) != SLURM_SUCCESS || reply == nullptr)
    throw controller_failure("its statistics");
  return {reply, slurm_free_stats_response_msg};
}

/// The local cluster's nodes, as slurmctld has them now.
class NodeTable {
 public:
  explicit NodeTable(uint16_t more_flags = 0) {
    node_info_msg_t* reply = nullptr;
    if (slurm_load_node(0, &reply, SHOW_ALL | more_flags) != SLURM_SUCCESS)
      throw controller_failure("its nodes");
    reply_.reset(reply);
  }

  /// Fills in each node's `partitions`.
  void note_partitions(partition_info_msg_t& table) { slurm_populate_node_partitions(reply_.get(), &table); }

  /// A node that the caller may not see has no name.
  [[nodiscard]] std::span<const node_info_t> nodes() const {
    return {reply_->node_array, reply_->record_count};
  }

 private:
  std::unique_ptr<node_info_msg_t, void (*)(node_info_msg_t*)> reply_{nullptr, slurm_free_node_info_msg};
};

}  // namespace jobsum::slurm
