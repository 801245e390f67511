#pragma once
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <memory>
#include <span>
#include <string>

#include "jobsum/core/error.hpp"

namespace jobsum::slurm {

/// For a call to slurmctld that has just failed.
[[nodiscard]] inline Error controller_failure(const std::string& wanted) {
  const std::string cause = slurm_strerror(errno);
  return {"cannot ask slurmctld for " + wanted + ": " + cause,
          Hint{"check that it runs, for instance with `scontrol ping`"}};
}

/// The local cluster's nodes, as slurmctld has them now.
class NodeTable {
 public:
  NodeTable() {
    node_info_msg_t* reply = nullptr;
    if (slurm_load_node(0, &reply, SHOW_ALL) != SLURM_SUCCESS) throw controller_failure("its nodes");
    reply_.reset(reply);
  }

  /// A node that the caller may not see has no name.
  [[nodiscard]] std::span<const node_info_t> nodes() const {
    return {reply_->node_array, reply_->record_count};
  }

 private:
  std::unique_ptr<node_info_msg_t, void (*)(node_info_msg_t*)> reply_{nullptr, slurm_free_node_info_msg};
};

}  // namespace jobsum::slurm
