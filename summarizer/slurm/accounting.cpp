#include "jobsum/slurm/accounting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "comment_writer.hpp"
#include "job_condition.hpp"
#include "jobsum/core/text.hpp"
#include "record.hpp"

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

}  // namespace

Accounting::Accounting(const std::string& cluster)
    : cluster_(local_cluster().name), connection_(std::make_unique<Connection>()) {
  if (!cluster.empty()) cluster_ = checked_name(cluster);
}

Accounting::~Accounting() = default;

std::vector<std::string> Accounting::clusters() {
  slurmdb_cluster_cond_t all{};
  slurmdb_init_cluster_cond(&all, false);
  std::vector<std::string> names;
  connection_->get<slurmdb_cluster_rec_t>(slurmdb_clusters_get, &all)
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
  std::vector<Run> runs = read_runs(*connection_, JobCondition(cluster_).ended(window));
  mark_resized(*connection_, cluster_, runs);
  return runs;
}

std::vector<Run> Accounting::find(std::span<const JobId> ids) {
  if (ids.empty()) return {};  // A condition without ids would select every job.
  JobCondition condition(cluster_);
  for (const JobId& id : ids) condition.job(id);
  std::vector<Run> runs = read_runs(*connection_, condition.whole_het_jobs());
  // For 1+0 and 2+1, slurmdbd also returns 1+1 and 2+0.
  std::erase_if(runs, [&](const Run& run) {
    return run.public_id.kind == JobId::Kind::het_component &&
           std::ranges::none_of(ids, [&](const JobId& id) {
             return id == run.public_id || id == JobId{run.id} || id == JobId{run.public_id.number};
           });
  });
  mark_resized(*connection_, cluster_, runs);
  return runs;
}

void Accounting::write(std::span<Write> writes) { write_comments(*connection_, cluster_, writes); }

}  // namespace jobsum::slurm
