#include "jobsum/pipeline/worker.hpp"

#include <fmt/format.h>

#include <bit>

#include "jobsum/log/log.hpp"

namespace jobsum {
namespace {

constexpr Seconds kDay = 24h;
/// Records do not come in the exact order of their ends.
constexpr Seconds kOverlap = 10s;
/// The controller's clock may be ahead of ours.
constexpr Seconds kClockSkew = 5min;
/// On a quiet cluster a sweep looks back this far, and it never looks back further than the second.
constexpr Seconds kQuietSweep = 2min;
constexpr Seconds kLongestSweep = 15min;
constexpr Seconds kBacklogTime = 5min;
constexpr Milliseconds kAfterRing = 10ms;
constexpr Milliseconds kLongestPause = 10s;
/// After a sweep it rests this long for each run that it read, so that a burst's jobs share their calls.
constexpr Milliseconds kRestPerRun = 3ms;
constexpr Milliseconds kLongestRest = 750ms;
/// Reviews of the last day take about one part in this many of the time.
constexpr int kReviewShare = 100;
/// Runs beyond this many are left to the reviews.
constexpr std::size_t kMostWaiting = 50'000;
constexpr std::size_t kMostRetriesAtOnce = 1000;
/// A run that fails is tried until it is a day old, and at least this often.
constexpr int kFewestTries = 12;
/// A failure can take this long and still be a passing one, as while a server starts.
constexpr Milliseconds kBriefFailure = 5s;
/// The first pause after a failure is up to this many times the rest of what it took, in so many steps.
constexpr int kFailureShare = 30;
constexpr long kGroups = 64;

/// How often the run's age in minutes has doubled.
auto doublings(const Run& run, Instant time) {
  return std::bit_width(static_cast<std::uint64_t>(std::max(0L, (time - *run.end) / 1min)));
}

}  // namespace

Worker::Worker(Setup setup, std::optional<Time> watermark)
    : setup_(std::move(setup)),
      store_backoff_(500ms, kLongestPause),
      sweep_backoff_(kAfterRing, setup_.poll_interval),
      review_backoff_(500ms, kLongestPause) {
  const Instant now = setup_.clock();
  latest_end_ = std::min(watermark.value_or(Time::max()), whole_seconds(now));
  backlog_possible_until_ = now + kBacklogTime;
  next_day_review_ = watermark ? now + 1min : now;
}

void Worker::ring() { sweep_backoff_.hurry(setup_.clock() + kAfterRing); }

Instant Worker::step() {
  if (!store_backoff_.due(setup_.clock())) return store_backoff_.next();
  try {
    if (sweep_backoff_.due(setup_.clock()) && sweep_rest_.due(setup_.clock())) sweep_new();
    retry_waiting();
    if (!review_) begin_review();
    if (review_ && review_backoff_.due(setup_.clock())) review_slice();
    store_backoff_.hurry({});
  } catch (const Outage& error) {
    const Instant now = setup_.clock();
    complaints_.say(error.what(), now);
    backlog_possible_until_ = now + kBacklogTime;
    next_day_review_ = std::min(next_day_review_, now + 1min);
    store_backoff_.postpone(now);
    return store_backoff_.next();
  }
  Instant next = std::min(std::max(sweep_backoff_.next(), sweep_rest_.next()),
                          review_ || owed_from_ ? review_backoff_.next() : next_day_review_);
  for (const auto& [key, retry] : waiting_) next = std::min(next, retry.backoff.next());
  return next;
}

Time Worker::watermark() const {
  Time mark = std::min(latest_end_, owed_from_.value_or(latest_end_));
  if (review_) mark = std::min(mark, whole_seconds(review_->slices.next().after));
  for (const auto& [key, retry] : waiting_) mark = std::min(mark, key.end);
  return mark;
}

Health Worker::health() const {
  const Time now = whole_seconds(setup_.clock());
  Time oldest = std::min(now, undone_from_.value_or(now));
  for (const auto& [key, retry] : waiting_) oldest = std::min(oldest, key.end);
  return {written_or_failed_, now - oldest, last_success_};
}

void Worker::sweep_new() {
  const Instant began = setup_.clock();
  const Time now = whole_seconds(began);
  if (latest_end_ < now - kLongestSweep) {
    owe(latest_end_ - kOverlap);
    latest_end_ = now - kQuietSweep;
  }
  std::vector<Run> runs = setup_.store.ended_in({latest_end_ - kOverlap, now + kClockSkew});
  const Instant read = setup_.clock();
  const Milliseconds rest = std::max(read - began, std::min(kRestPerRun * std::ssize(runs), kLongestRest));
  sweep_rest_ = Backoff(rest, rest);
  sweep_rest_.postpone(read);
  sweep_backoff_.postpone(read);
  last_success_ = now;

  if (began > backlog_possible_until_) latest_end_ = std::max(latest_end_, now - kQuietSweep);
  for (const Run& run : runs) latest_end_ = std::max(latest_end_, *run.end);
  latest_end_ = std::min(latest_end_, now);
  std::erase_if(runs, [&](const Run& run) { return !swept_.emplace(*run.end, run.key()).second; });
  swept_.erase(swept_.begin(), swept_.lower_bound({latest_end_ - kOverlap, {}}));
  for (const Verdict& verdict : process(std::move(runs))) {
    if (verdict.outcome == Outcome::foreign) complaints_.say(verdict.complaint(), began);
  }
}

void Worker::retry_waiting() {
  const Instant now = setup_.clock();
  std::set<RunKey> due;
  std::vector<JobId> ids;
  for (const auto& [key, retry] : waiting_) {
    if (!retry.backoff.due(now) || due.size() == kMostRetriesAtOnce) continue;
    due.insert(key);
    ids.push_back({key.id});
  }
  std::vector<Run> runs = setup_.store.find(ids);
  std::erase_if(runs, [&](const Run& run) { return due.erase(run.key()) == 0; });
  // A record that is gone was requeued after its end, and comes again under a new key.
  for (const RunKey& gone : due) waiting_.erase(gone);
  process(std::move(runs));
}

void Worker::begin_review() {
  const Instant now = setup_.clock();
  const bool whole_day = now >= next_day_review_ || next_day_review_ > now + 1h;
  if (whole_day) owe(whole_seconds(now) - kDay);
  if (!owed_from_) return;
  review_ = Review{Slices({*owed_from_ - 1s, whole_seconds(now)}), now, whole_day, {}};
  owed_from_.reset();
}

/// A run with no data or a partial summary gets another try each time that its age doubles.
bool Worker::review_takes(const Run& run) const {
  if (waiting_.contains(run.key())) return false;
  if (!last_day_review_) return true;
  const bool fresh_chance =
      run.comment.empty() || doublings(run, review_->began) != doublings(run, *last_day_review_);
  return fresh_chance && may_improve(run, setup_.policy);
}

void Worker::review_slice() {
  const Instant began = setup_.clock();
  std::vector<Run> runs = setup_.store.ended_in(review_->slices.next());
  const std::size_t found = runs.size();
  std::erase_if(runs, [&](const Run& run) { return !review_takes(run); });
  const std::vector<Verdict> verdicts = process(std::move(runs));
  review_->tally.add(verdicts);
  review_->spent += setup_.clock() - began;
  // What an outage left undone is owed again, so the review goes on: one slice cannot hold up the rest.
  review_->slices.advance(found);
  if (std::ranges::any_of(verdicts, &Verdict::outage)) {
    review_backoff_.postpone(setup_.clock());
  } else if (review_->slices.done() && !owed_from_) {
    review_backoff_.hurry({});
  }
  if (review_->slices.done()) end_review();
}

void Worker::end_review() {
  const Tally& tally = review_->tally;
  if (tally[Outcome::stored] > 0 || (!last_day_review_ && review_->whole_day)) {
    log::info(fmt::format("looked over earlier runs: {}", tally.to_string()));
  }
  if (review_->whole_day) {
    last_day_review_ = review_->began;
    next_day_review_ = setup_.clock() + std::clamp<Milliseconds>(review_->spent * kReviewShare, 1min, 1h);
  }
  if (!owed_from_) undone_from_.reset();
  review_.reset();
}

std::vector<Verdict> Worker::process(std::vector<Run> runs) {
  const Instant began = setup_.clock();
  std::vector<Verdict> verdicts = judge(std::move(runs), setup_.source, setup_.policy, began);
  carry_out(verdicts, setup_.store);
  const Instant now = setup_.clock();
  for (const Verdict& verdict : verdicts) {
    const RunKey key = verdict.run.key();
    const bool failed = verdict.outcome == Outcome::failed;
    if (failed) complaints_.say(verdict.complaint(), now);
    if (failed || !verdict.new_comment.empty()) written_or_failed_.add({&verdict, 1});
    if (verdict.outage) {
      owe(key.end);
      undone_from_ = std::min(key.end, undone_from_.value_or(key.end));
    }
    plan_retry(verdict, now, now - began);
    if (!verdict.new_comment.empty())
      log::debug(fmt::format("job {}: stored", to_string(verdict.run.public_id)));
  }
  return verdicts;
}

void Worker::plan_retry(const Verdict& verdict, Instant now, Milliseconds time_taken) {
  const RunKey key = verdict.run.key();
  const bool failed = verdict.outcome == Outcome::failed && !verdict.outage;
  auto known = waiting_.find(key);
  if (known != waiting_.end() && (known->second.outcome != verdict.outcome || verdict.outage)) {
    waiting_.erase(known);
    known = waiting_.end();
  }
  if (known == waiting_.end()) {
    if ((!failed && verdict.outcome != Outcome::waiting) || waiting_.size() >= kMostWaiting) return;
    // Runs that failed together slowly come back apart, in case only some are at fault.
    const Milliseconds slow = std::min<Milliseconds>(kFailureShare * (time_taken - kBriefFailure), 1h);
    const Backoff first =
        failed ? Backoff(std::max<Milliseconds>(1s, slow * (kGroups + key.id % kGroups) / (2 * kGroups)), 1h)
               : Backoff(50ms, kLongestPause);
    known = waiting_.emplace(key, Retry{first, verdict.outcome}).first;
  }
  known->second.backoff.postpone(now);
  if (failed && ++known->second.tries >= kFewestTries && key.end <= now - kDay) waiting_.erase(known);
}

void Worker::owe(Time end) { owed_from_ = std::min(end, owed_from_.value_or(end)); }

}  // namespace jobsum
