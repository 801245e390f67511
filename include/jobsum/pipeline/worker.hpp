#pragma once
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "jobsum/pipeline/backoff.hpp"
#include "jobsum/pipeline/complaints.hpp"
#include "jobsum/pipeline/health.hpp"
#include "jobsum/pipeline/slices.hpp"
#include "jobsum/pipeline/verdict.hpp"

namespace jobsum {

/// Keeps one cluster's ended runs summarized. It looks for new ones, comes back to those that were not
/// ready, and reviews the last day for records that came late and for summaries that can be bettered.
/// It never sleeps or throws Outage: the caller waits between steps.
class Worker {
 public:
  struct Setup {
    JobStore& store;
    SampleSource& source;
    Policy policy;
    Milliseconds poll_interval;
    std::function<Instant()> clock = current_time;
  };

  /// It starts with the runs that ended since the watermark or, without one, in the last day.
  Worker(Setup setup, std::optional<Time> watermark);

  /// A job has just ended, though its record may be a moment in coming.
  void ring();
  /// Does a bounded amount of what is due, and returns when to call it again.
  Instant step();
  /// All runs that ended before this have been dealt with.
  [[nodiscard]] Time watermark() const;
  [[nodiscard]] Health health() const;

 private:
  struct Review {
    Slices slices;
    Instant began;
    bool whole_day;
    Tally tally;
    Milliseconds spent{};
  };
  struct Retry {
    Backoff backoff;
    Outcome outcome;
    int tries = 0;
  };

  void sweep_new();
  void retry_waiting();
  void begin_review();
  void review_slice();
  void end_review();
  [[nodiscard]] bool review_takes(const Run& run) const;
  /// Returns the verdicts. Runs that need another try are put on the waiting list, or owed.
  std::vector<Verdict> process(std::vector<Run> runs);
  void plan_retry(const Verdict& verdict, Instant now, Milliseconds time_taken);
  void owe(Time end);

  Setup setup_;
  Complaints complaints_;
  Tally written_or_failed_;
  Time last_success_;
  /// After slurmdbd failed, nothing is tried before this is due.
  Backoff store_backoff_;

  Backoff sweep_backoff_;
  /// However often it is rung, it leaves slurmdbd alone until this is due.
  Backoff sweep_rest_{0ms, 0ms};
  /// The latest end seen. slurmctld sends records in order, so late ones mostly come after it.
  Time latest_end_;
  /// slurmctld may still be sending what it queued during an outage.
  Instant backlog_possible_until_;
  std::set<std::pair<Time, RunKey>> swept_;

  std::map<RunKey, Retry> waiting_;

  /// Runs that ended from here on need a review.
  std::optional<Time> owed_from_;
  /// The earliest end among those that an outage left undone.
  std::optional<Time> undone_from_;
  std::optional<Review> review_;
  Backoff review_backoff_;
  std::optional<Instant> last_day_review_;
  Instant next_day_review_;
};

}  // namespace jobsum
