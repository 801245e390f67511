#include "job_condition.hpp"

#include <array>

#include "record.hpp"

namespace jobsum::slurm {

JobCondition::JobCondition(const std::string& cluster) {
  condition_.db_flags = SLURMDB_JOB_FLAG_NOTSET;
  condition_.flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC |
                     JOBCOND_FLAG_NO_WHOLE_HETJOB | JOBCOND_FLAG_NO_DEFAULT_USAGE;
  cluster_list_.append(texts_.emplace_back(cluster).data());
  condition_.cluster_list = cluster_list_.get();
}

JobCondition& JobCondition::job(const JobId& id) {
  slurm_selected_step_t& selected = ids_.emplace_back();
  selected.array_task_id = id.kind == JobId::Kind::array_task ? id.index : NO_VAL;
  selected.het_job_offset = id.kind == JobId::Kind::het_component ? id.index : NO_VAL;
  selected.step_id.job_id = id.number;
  selected.step_id.step_id = NO_VAL;
  selected.step_id.step_het_comp = NO_VAL;
  id_list_.append(&selected);
  condition_.step_list = id_list_.get();
  return *this;
}

JobCondition& JobCondition::job_of(const Run& run) {
  // The raw id of the task that keeps the array's id selects every task. For the others it is 50 times
  // faster.
  const bool keeps_array_id = run.public_id.kind == JobId::Kind::array_task && run.public_id.number == run.id;
  return job(keeps_array_id ? run.public_id : JobId{run.id});
}

JobCondition& JobCondition::ended(const Window& window, std::span<const State> states) {
  // Only with a list of states does slurmdbd compare the end time, and it includes both bounds.
  for (const State state : states)
    state_list_.append(texts_.emplace_back(std::to_string(code_of(state))).data());
  condition_.state_list = state_list_.get();
  condition_.usage_start = std::max<time_t>(1, (whole_seconds(window.after) + 1s).time_since_epoch().count());
  condition_.usage_end = std::max<time_t>(1, whole_seconds(window.until).time_since_epoch().count());
  return *this;
}

JobCondition& JobCondition::ended(const Window& window) {
  // A revoked record is a federation's copy of a job that ran elsewhere.
  static constexpr std::array kEndStates{State::completed,     State::cancelled, State::failed,
                                         State::timeout,       State::node_fail, State::preempted,
                                         State::boot_fail,     State::deadline,  State::requeued,
                                         State::out_of_memory, State::resizing};
  return ended(window, kEndStates);
}

JobCondition& JobCondition::whole_het_jobs() {
  condition_.flags &= ~static_cast<uint32_t>(JOBCOND_FLAG_NO_WHOLE_HETJOB);
  return *this;
}

JobCondition& JobCondition::with_steps() {
  condition_.flags &= ~static_cast<uint32_t>(JOBCOND_FLAG_NO_STEP);
  // slurmdbd returns only the steps that began before the window's end, even if there is no window.
  condition_.usage_end = whole_seconds(current_time() + 24h).time_since_epoch().count();
  return *this;
}

JobCondition& JobCondition::with_open_steps() {
  // slurmdbd shows a step without an end as having its job's. But only such steps reach into the future.
  with_steps();
  condition_.usage_start = condition_.usage_end;
  return *this;
}

JobCondition& JobCondition::with_script() {
  condition_.flags |= JOBCOND_FLAG_SCRIPT;
  return *this;
}

JobCondition& JobCondition::owned_by(std::span<const std::string> user_ids,
                                     std::span<const std::string> accounts) {
  condition_.userid_list = fill(user_list_, user_ids);
  condition_.acct_list = fill(account_list_, accounts);
  return *this;
}

JobCondition& JobCondition::in_partitions(std::span<const std::string> partitions) {
  condition_.partition_list = fill(partition_list_, partitions);
  return *this;
}

OwnedList<char>::Handle JobCondition::fill(OwnedList<char>& list, std::span<const std::string> texts) {
  for (const std::string& text : texts) list.append(texts_.emplace_back(text).data());
  return texts.empty() ? nullptr : list.get();
}

}  // namespace jobsum::slurm
