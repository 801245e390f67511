#include "comment_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "deferred_stop.hpp"
#include "job_condition.hpp"
#include "jobsum/core/batches.hpp"
#include "jobsum/core/js1.hpp"
#include "record.hpp"
#include "steps.hpp"
#include "turn.hpp"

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

/// A job that is killed ends before its steps do, and a step's end changes the job's record. One that is
/// still missing when Slurm would have given up on the step was lost.
void drop_unfinished(Connection& connection, const std::string& cluster, Batch& batch) {
  const Instant lost_before = current_time() - Seconds(slurm_conf.kill_wait + slurm_conf.unkillable_timeout);
  JobCondition condition(cluster);
  std::multimap<std::uint32_t, Write*> recent;
  for (Write* write : batch) {
    // After a resize, a step's end changes the job's newest record.
    if (write->run->end < lost_before || write->run->state == State::resizing) continue;
    recent.emplace(write->run->id, write);
    condition.job_of(*write->run);
  }
  if (recent.empty()) return;
  connection.get<slurmdb_job_rec_t>(slurmdb_jobs_get, condition.with_open_steps().get())
      .for_each([&](const slurmdb_job_rec_t& record) {
        if (!has_steps(record)) return;
        const RunKey key = key_of(record);
        for (auto [each, end] = recent.equal_range(key.id); each != end; ++each) {
          // The step itself stays with the record in which it began.
          if (key == each->second->run->key() || key.state == State::resizing)
            each->second->result = Write::Result::too_early;
        }
      });
  std::erase_if(batch, [](const Write* write) { return write->result == Write::Result::too_early; });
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

/// Moves the writes that it committed out of the batch. If one does not match exactly one record, it rolls
/// back instead, as it does after a stall. It stops when the turn is over, but not before `at_least` writes.
Batch commit_exact_matches(Connection& connection, Batch& batch, const Turn& turn, long at_least) {
  const DeferredStop no_stop;
  auto write = batch.begin();
  for (; write != batch.end() && (write - batch.begin() < at_least || !turn.over()); ++write) {
    const int matched = modify_comment(connection, *(*write)->run, (*write)->comment);
    if (matched == 1) continue;
    connection.roll_back();
    // With innodb_snapshot_isolation on, a record that another writer has just changed also reads as no
    // match.
    const bool second_chance = matched == 0 && (*write)->detail.empty();
    (*write)->detail =
        fmt::format("{} records match its id, state and end time, so none was changed", matched);
    if (!second_chance) batch.erase(write);
    return {};
  }
  if (at_least == 0 && turn.overrun()) {
    connection.roll_back();
    return {};
  }
  Batch committed(batch.begin(), write);
  if (!committed.empty()) connection.commit();
  batch.erase(batch.begin(), write);
  return committed;
}

void read_back(Connection& connection, const std::string& cluster, const Batch& committed) {
  auto comments = read_comments(connection, cluster, committed);
  for (Write* write : committed) {
    write->detail = comments[write->run->key()];
    if (write->detail == write->run->comment) {
      write->detail = "slurmdbd lost the commit; try again";
    } else {
      write->result = write->detail == write->comment ? Write::Result::stored : Write::Result::overtaken;
    }
  }
}

void write_batch(Connection& connection, const std::string& cluster, Batch batch,
                 std::optional<Writer> writer) {
  const auto end_of = [](const Write* write) { return write->run->end.value(); };
  if (writer) drop_unfinished(connection, cluster, batch);
  // Where checking them takes a whole turn, it checks fewer. If even one does, it writes in every third turn.
  for (long share = std::ssize(batch), missed = 0; !batch.empty();) {
    const auto rest = batch.begin() + std::min(share, std::ssize(batch));
    Batch some(batch.begin(), rest);
    batch.erase(batch.begin(), rest);
    Batch committed;
    {
      // slurmdbd has too few connections for every node to wait on one.
      if (writer == Writer::spank) connection.close();
      const Turn turn(writer, *std::ranges::max(some, {}, end_of)->run);
      drop_overtaken(connection, cluster, some);
      committed = commit_exact_matches(connection, some, turn, missed / 2);
      const bool too_slow = committed.empty() && turn.over();
      missed = too_slow && share == 1 ? missed + 1 : 0;
      if (too_slow) share = std::max(1L, share / 4);
    }
    batch.insert(batch.begin(), some.begin(), some.end());
    if (!committed.empty()) read_back(connection, cluster, committed);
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

void write_comments(Connection& connection, const std::string& cluster, std::span<Write> writes,
                    std::optional<Writer> writer) {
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
  for (const auto batch : batches(std::span(all), kWritesPerCommit))
    write_batch(connection, cluster, {batch.begin(), batch.end()}, writer);
}

}  // namespace jobsum::slurm
