#include "jobsum/slurm/accounting.hpp"

#include <fmt/ranges.h>
#include <pwd.h>

#include <algorithm>
#include <set>

#include "comment_writer.hpp"
#include "job_condition.hpp"
#include "jobsum/core/text.hpp"
#include "record.hpp"
#include "steps.hpp"

namespace jobsum::slurm {
namespace {

std::vector<Run> read_runs(Connection& connection, JobCondition& condition) {
  const auto records = connection.get<slurmdb_job_rec_t>(slurmdb_jobs_get, condition.get());
  std::vector<Run> runs;
  runs.reserve(records.size());
  records.for_each([&](const slurmdb_job_rec_t& record) { runs.push_back(to_run(record, connection)); });
  return runs;
}

/// The record after a resize looks like that of a job that started at once, but for the one that ended then.
void mark_resized(Connection& connection, const std::string& cluster, std::vector<Run>& runs) {
  JobCondition condition(cluster);
  std::optional<Window> starts;
  for (const Run& run : runs) {
    if (run.start != run.submit) continue;
    condition.job({run.id});
    const Window start{run.submit - 1s, run.submit};
    starts = starts.value_or(start).joined(start);
  }
  if (!starts) return;
  std::set<RunKey> resizes;
  connection
      .get<slurmdb_job_rec_t>(slurmdb_jobs_get, condition.ended(*starts, std::array{State::resizing}).get())
      .for_each([&](const slurmdb_job_rec_t& record) { resizes.insert(key_of(record)); });
  for (Run& run : runs) run.follows_resize = resizes.contains({run.id, run.submit, State::resizing});
}

/// slurmdbd pastes the name into its SQL as part of a table's name.
std::string checked_name(const std::string& cluster) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
  };
  if (!std::ranges::all_of(cluster, allowed)) {
    throw UsageError(fmt::format("\"{}\" is not a cluster's name", excerpt(cluster)),
                     Hint{"`sacctmgr list clusters` shows them"});
  }
  return lower_case(cluster);
}

void check_filter_names(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name.find_first_of("'\"\\") == std::string::npos) continue;
    throw UsageError(fmt::format("\"{}\" is not the name of an account or partition", excerpt(name)),
                     Hint{"leave out quotes and backslashes"});
  }
}

/// Empty unless this host knows them all: slurmdbd selects by id, but remembers the names of users who left.
std::vector<std::string> user_ids(const std::vector<std::string>& names) {
  std::vector<std::string> ids;
  for (const std::string& name : names) {
    const passwd* user = getpwnam(name.c_str());
    if (user == nullptr) return {};
    ids.push_back(std::to_string(user->pw_uid));
  }
  return ids;
}

/// Reads one thing more from the run's own record.
template <typename Read>
auto read_again(Connection& connection, JobCondition& condition, const Run& run, Read read) {
  std::invoke_result_t<Read, const slurmdb_job_rec_t&> result{};
  connection.get<slurmdb_job_rec_t>(slurmdb_jobs_get, condition.job_of(run).get())
      .for_each([&](const slurmdb_job_rec_t& record) {
        if (record.jobid == run.id && Time(Seconds(record.submit)) == run.submit) result = read(record);
      });
  return result;
}

}  // namespace

Accounting::Accounting(const std::string& cluster)
    : cluster_(local_cluster().name), connection_(std::make_unique<Connection>()) {
  if (!cluster.empty()) cluster_ = checked_name(cluster);
}

Accounting::~Accounting() = default;

std::unique_ptr<Connection, void (*)(Connection*)> Accounting::visit() {
  if (stays_connected_) return {connection_.get(), [](Connection*) {}};
  return {connection_.get(), [](Connection* connection) { connection->close(); }};
}

std::vector<std::string> Accounting::clusters() {
  slurmdb_cluster_cond_t all{};
  slurmdb_init_cluster_cond(&all, false);
  std::vector<std::string> names;
  visit()
      ->get<slurmdb_cluster_rec_t>(slurmdb_clusters_get, &all)
      .for_each([&](const slurmdb_cluster_rec_t& record) { names.push_back(text_of(record.name)); });
  return names;
}

void Accounting::check_cluster() {
  if (cluster_ == local_cluster().name) return;
  const std::vector<std::string> known = clusters();
  if (std::ranges::count(known, cluster_) == 0) {
    throw Error(fmt::format("slurmdbd knows no cluster \"{}\"", cluster_),
                Hint{fmt::format("it knows {}", fmt::join(known, ", "))});
  }
}

std::vector<Run> Accounting::ended_in(const Window& window) {
  if (whole_seconds(window.after) >= whole_seconds(window.until)) return {};
  const auto connection = visit();
  std::vector<Run> runs = read_runs(*connection, JobCondition(cluster_).ended(window));
  mark_resized(*connection, cluster_, runs);
  return runs;
}

std::vector<Run> Accounting::find(std::span<const JobId> ids) {
  if (ids.empty()) return {};  // A condition without ids would select every job.
  JobCondition condition(cluster_);
  for (const JobId& id : ids) condition.job(id);
  const auto connection = visit();
  std::vector<Run> runs = read_runs(*connection, condition.whole_het_jobs());
  // For 1+0 and 2+1, slurmdbd also returns 1+1 and 2+0.
  std::erase_if(runs, [&](const Run& run) {
    return run.public_id.kind == JobId::Kind::het_component &&
           std::ranges::none_of(ids, [&](const JobId& id) {
             return id == run.public_id || id == JobId{run.id} || id == JobId{run.public_id.number};
           });
  });
  mark_resized(*connection, cluster_, runs);
  return runs;
}

std::vector<Run> Accounting::ended_in(const Window& window, const RunFilter& filter) {
  check_filter_names(filter.accounts);
  check_filter_names(filter.partitions);
  JobCondition condition(cluster_);
  condition.ended(window).owned_by(user_ids(filter.users), filter.accounts).in_partitions(filter.partitions);
  std::vector<Run> runs = read_runs(*visit(), condition);
  if (!filter.users.empty()) {
    std::erase_if(runs, [&](const Run& run) { return std::ranges::count(filter.users, run.user) == 0; });
  }
  return runs;
}

StepTotals Accounting::steps_of(const Run& run) {
  const auto connection = visit();
  const bool unfinished = read_again(*connection, JobCondition(cluster_).with_open_steps(), run, has_steps);
  const StepTotals totals = read_again(*connection, JobCondition(cluster_).with_steps(), run, sum_steps);
  return unfinished ? StepTotals{{}, {}, totals.most_tasks, true} : totals;
}

std::string Accounting::script_of(const Run& run) {
  return read_again(*visit(), JobCondition(cluster_).with_script(), run,
                    [](const slurmdb_job_rec_t& record) { return text_of(record.script); });
}

void Accounting::write(std::span<Write> writes) {
  if (writes.empty()) return;
  const auto connection = visit();
  const bool takes_turns = takes_turns_ ? *takes_turns_ : connection->conflicts_are_fatal();
  write_comments(*connection, cluster_, writes, takes_turns ? std::optional(writer_) : std::nullopt);
}

void Accounting::write_as(Writer writer, std::optional<bool> takes_turns) {
  writer_ = writer;
  takes_turns_ = takes_turns;
}

}  // namespace jobsum::slurm
