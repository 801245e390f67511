#include "comment_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "job_condition.hpp"
#include "jobsum/core/js1.hpp"
#include "record.hpp"

namespace jobsum::slurm {
namespace {

/// Larger transactions are no faster, and hold their rows' locks for longer.
constexpr std::size_t kWritesPerCommit = 200;

using Batch = std::vector<Write*>;

Window end_second(const Run& run) { return {run.end.value() - 1s, run.end.value()}; }

std::map<RunKey, std::string> read_comments(Connection& connection, const std::string& cluster,
                                            const Batch& batch) {
  JobCondition condition(cluster);
  Window ends = end_second(*batch.front()->run);
  for (const Write* write : batch) {
    condition.job({write->run->id});
    ends = ends.joined(end_second(*write->run));
  }
  std::map<RunKey, std::string> comments;
  connection.get<slurmdb_job_rec_t>(slurmdb_jobs_get, condition.ended(ends).get())
      .for_each(
          [&](const slurmdb_job_rec_t& record) { comments[key_of(record)] = text_of(record.admin_comment); });
  return comments;
}

/// slurmdbd cannot compare and set in one step, so this comes as late as it can.
void drop_overtaken(Connection& connection, const std::string& cluster, Batch& batch) {
  const auto comments = read_comments(connection, cluster, batch);
  std::erase_if(batch, [&](Write* write) {
    const auto present = comments.find(write->run->key());
    if (present == comments.end()) {
      write->detail = "its record changed while it was being summarized; try again";
    } else if (present->second != write->run->comment) {
      write->result = Write::Result::overtaken;
      write->detail = present->second;
    }
    return present == comments.end() || write->result == Write::Result::overtaken;
  });
}

/// Commits only a transaction in which every write matched exactly one record. Otherwise it rolls back, and
/// returns false.
bool commit_exact_matches(Connection& connection, Batch& batch) {
  for (auto write = batch.begin(); write != batch.end(); ++write) {
    const int matched = modify_comment(connection, *(*write)->run, (*write)->comment);
    if (matched == 1) continue;
    connection.roll_back();
    // With innodb_snapshot_isolation on, a record that another writer has just changed also reads as no
    // match.
    const bool second_chance = matched == 0 && (*write)->detail.empty();
    (*write)->detail =
        fmt::format("{} records match its id, state and end time, so none was changed", matched);
    if (!second_chance) batch.erase(write);
    return false;
  }
  connection.commit();
  return true;
}

void write_batch(Connection& connection, const std::string& cluster, Batch batch) {
  while (!batch.empty()) {
    drop_overtaken(connection, cluster, batch);
    if (commit_exact_matches(connection, batch)) break;
  }
  if (batch.empty()) return;
  auto comments = read_comments(connection, cluster, batch);
  for (Write* write : batch) {
    write->detail = comments[write->run->key()];
    if (write->detail == write->run->comment) {
      write->detail = "slurmdbd lost the commit; try again";
    } else {
      write->result = write->detail == write->comment ? Write::Result::stored : Write::Result::overtaken;
    }
  }
}

}  // namespace

int modify_comment(Connection& connection, const Run& run, std::string comment) {
  JobCondition condition(run.cluster);
  condition.job_of(run).ended(end_second(run), std::span(&run.state, 1));
  slurmdb_job_rec_t change{};
  change.derived_ec = NO_VAL;  // 0 would overwrite the exit code.
  change.admin_comment = comment.data();
  return connection.modify(condition.get(), &change);
}

void write_comments(Connection& connection, const std::string& cluster, std::span<Write> writes) {
  Batch all;
  for (Write& write : writes) {
    if (write.run->end && write.comment.size() <= js1::kMaxBytes) {
      all.push_back(&write);
    } else {
      write.detail = "only an ended run can be given a comment, and only one that fits";
    }
  }
  // Writers that lock rows in the same order cannot deadlock, which slurmdbd may not survive.
  std::ranges::sort(all, {}, [](const Write* write) { return write->run->key(); });
  for (std::span<Write*> rest(all); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), kWritesPerCommit));
    write_batch(connection, cluster, {batch.begin(), batch.end()});
    rest = rest.subspan(batch.size());
  }
}

}  // namespace jobsum::slurm
