#include "record.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "jobsum/core/text.hpp"
#include "jobsum/slurm/host_list.hpp"
#include "releases.hpp"

namespace jobsum::slurm {
namespace {

/// In the order of State.
constexpr std::array<std::uint32_t, 15> kStateCodes{
    JOB_PENDING,  JOB_RUNNING, JOB_SUSPENDED, JOB_COMPLETE,  JOB_CANCELLED,
    JOB_FAILED,   JOB_TIMEOUT, JOB_NODE_FAIL, JOB_PREEMPTED, JOB_BOOT_FAIL,
    JOB_DEADLINE, JOB_OOM,     JOB_REQUEUE,   JOB_RESIZING,  JOB_REVOKED};

std::optional<Time> time_of(time_t time) {
  if (time == 0 || time == NO_VAL) return std::nullopt;
  return Time(Seconds(time));
}

void read_nodes(const std::string& list, Run& run) try {
  // Slurm writes "None assigned" or "(unknown)" where there are no nodes.
  if (!list.empty() && list.find_first_of(" (") == std::string::npos) run.nodes = expand_hosts(list);
} catch (const Error& error) {
  run.flaw = error;
}

JobId public_id_of(const slurmdb_job_rec_t& record) {
  if (record.array_task_id != NO_VAL)
    return {record.array_job_id, JobId::Kind::array_task, record.array_task_id};
  if (record.het_job_id != 0) return {record.het_job_id, JobId::Kind::het_component, record.het_job_offset};
  return {record.jobid};
}

Submission submission_of(const slurmdb_job_rec_t& record, Connection& connection) {
  const std::string tres = text_of(record.tres_req_str);
  const Allocation amounts = parse_allocation(tres, connection.tres_names(tres));
  Submission asked{amounts.cpus, amounts.memory_bytes};
  if ((record.req_mem & MEM_PER_CPU) != 0) asked.memory = Submission::Memory::per_cpu;
  if ((record.req_mem & ~MEM_PER_CPU) == 0) asked.memory = Submission::Memory::whole_node;
  const std::string line = text_of(record.submit_line);
  const std::vector<std::string_view> words = split(line, " ");
  if (words.empty()) return asked;
  asked.exclusive = std::ranges::count(words, "--exclusive") > 0;
  asked.interactive = words.front().ends_with("salloc") || std::ranges::count(words, "--pty") > 0;
  return asked;
}

/// slurmdbd keeps the tasks as a bit mask in hexadecimal.
int count_tasks(const std::string& mask) {
  if (!mask.starts_with("0x")) return 0;
  int count = 0;
  for (const char& digit : mask) {
    unsigned bits = 0;
    std::from_chars(&digit, &digit + 1, bits, 16);
    count += std::popcount(bits);
  }
  return count;
}

}  // namespace

std::uint32_t code_of(State state) { return kStateCodes.at(static_cast<std::size_t>(state)); }

RunKey key_of(const slurmdb_job_rec_t& record) {
  // A code that is not in the table lands on State::unknown, which follows the last.
  const auto state = static_cast<State>(std::ranges::find(kStateCodes, record.state) - kStateCodes.begin());
  return {record.jobid, Time(Seconds(record.end)), state};
}

Run to_run(const slurmdb_job_rec_t& record, Connection& connection) {
  Run run;
  run.cluster = text_of(record.cluster);
  run.id = record.jobid;
  run.public_id = public_id_of(record);
  run.sluid = sluid_of(record);
  run.state = key_of(record).state;
  run.submit = Time(Seconds(record.submit));
  run.end = time_of(record.end);
  read_nodes(text_of(record.nodes), run);
  // A job that is cancelled while it waits can have a start time, but never has nodes.
  if ((!run.nodes.empty() || run.flaw) && run.state != State::pending) run.start = time_of(record.start);
  // After a resize, 22.05 keeps the job's first start; the time of the resize is the record's submit time.
  if (run.start) run.start = std::min(std::max(*run.start, run.submit), run.end.value_or(Time::max()));
  run.suspended = Seconds(record.suspended);
  const std::string tres = text_of(record.tres_alloc_str);
  run.allocation = parse_allocation(tres, connection.tres_names(tres));
  run.comment = text_of(record.admin_comment);
  run.name = text_of(record.jobname);
  run.user = text_of(record.user).empty() ? connection.user_name(record.uid) : record.user;
  run.account = text_of(record.account);
  run.partition = text_of(record.partition);
  // A step's start can reach slurmdbd before its job's, which then gets a record with next to nothing in it.
  if (!run.end && run.partition.empty())
    run.flaw = Error("Slurm has not yet recorded it in full", Hint{"try again in a few seconds"});
  run.qos = connection.qos_name(record.qosid);
  if (record.timelimit != 0 && record.timelimit < NO_VAL)
    run.time_limit = std::chrono::minutes(record.timelimit);
  run.asked = submission_of(record, connection);
  if (record.array_task_id == NO_VAL) run.unstarted_tasks = count_tasks(text_of(record.array_task_str));
  return run;
}

}  // namespace jobsum::slurm
