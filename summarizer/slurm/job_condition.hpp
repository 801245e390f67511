#pragma once
#include <slurm/slurmdb.h>

#include <deque>
#include <span>
#include <string>

#include "jobsum/core/run.hpp"
#include "owned_list.hpp"

namespace jobsum::slurm {

/// Selects records of one cluster, earlier runs included and steps left out.
class JobCondition {
 public:
  explicit JobCondition(const std::string& cluster);
  JobCondition(const JobCondition&) = delete;
  JobCondition& operator=(const JobCondition&) = delete;

  /// A plain id also selects the tasks of the array that has it.
  JobCondition& job(const JobId& id);
  /// The narrowest id for that run; its state and end must narrow it further.
  JobCondition& job_of(const Run& run);
  JobCondition& ended(const Window& window, std::span<const State> states);
  /// In any state.
  JobCondition& ended(const Window& window);
  /// Lets the id of a het job's leader select all its components.
  JobCondition& whole_het_jobs();
  JobCondition& with_steps();
  /// Only the steps whose end slurmdbd has not heard of. It needs job ids, and no window.
  JobCondition& with_open_steps();
  JobCondition& with_script();
  /// slurmdbd pastes these into its SQL. An empty list selects all.
  JobCondition& owned_by(std::span<const std::string> user_ids, std::span<const std::string> accounts);
  JobCondition& in_partitions(std::span<const std::string> partitions);

  [[nodiscard]] slurmdb_job_cond_t* get() { return &condition_; }

 private:
  OwnedList<char>::Handle fill(OwnedList<char>& list, std::span<const std::string> texts);

  slurmdb_job_cond_t condition_{};
  std::deque<std::string> texts_;
  std::deque<slurm_selected_step_t> ids_;
  OwnedList<char> cluster_list_;
  OwnedList<char> state_list_;
  OwnedList<char> user_list_;
  OwnedList<char> account_list_;
  OwnedList<char> partition_list_;
  OwnedList<slurm_selected_step_t> id_list_;
};

}  // namespace jobsum::slurm
