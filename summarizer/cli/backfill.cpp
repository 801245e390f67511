#include "jobsum/pipeline/backfill.hpp"

#include <fmt/ranges.h>

#include <csignal>
#include <set>

#include "jobsum/core/text.hpp"
#include "jobsum/doctor/doctor.hpp"
#include "jobsum/log/log.hpp"
#include "jobsum/pipeline/complaints.hpp"
#include "progress_bar.hpp"
#include "services.hpp"
#include "window.hpp"

namespace jobsum::cli {
namespace {

constexpr Seconds kBackfillSpan = 30 * 24h;
constexpr Seconds kAllTime = std::chrono::years(100);

std::atomic<bool> interrupted = false;

/// The first signal lets the batches under way finish. A second ends the process, which loses nothing either.
void stop_gently_on_signals() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

BackfillPlan make_plan(const BackfillOptions& options) {
  BackfillPlan plan;
  for (const std::string& list : options.jobs) {
    for (const std::string_view id : split(list, ", \t\r\n")) plan.jobs.push_back(JobId::parse(id));
  }
  if (plan.jobs.empty() && !options.jobs.empty())
    throw UsageError("--jobs names no job", Hint{"give ids such as 123,124_1"});
  plan.window = window_of(options.since, options.until, plan.jobs.empty() ? kBackfillSpan : kAllTime);
  plan.dry_run = options.dry_run;
  plan.rate_limit = options.rate;
  plan.writers = options.writers;
  return plan;
}

/// Tells the user how it goes.
class Account {
 public:
  explicit Account(const BackfillPlan& plan) : dry_run_(plan.dry_run) {
    for (const JobId& id : plan.jobs) unseen_.insert(to_string(id));
  }

  void add(std::span<const Verdict> verdicts, double share_done) {
    bar_.clear();
    for (const Verdict& verdict : verdicts) {
      const Run& run = verdict.run;
      if (!verdict.outage) complaints_.say(verdict.complaint(), current_time());
      if (dry_run_ && !verdict.new_comment.empty()) {
        fmt::print("{} {} {}\n", to_string(run.public_id), format_time(*run.end), verdict.new_comment);
      }
      if (verdict.outcome == Outcome::no_data && (!without_data_ || run.end > without_data_->end))
        without_data_ = run;
      if (unseen_.empty()) continue;
      for (const JobId& name : {run.public_id, JobId{run.public_id.number}, JobId{run.id}})
        unseen_.erase(to_string(name));
    }
    tally_.add(verdicts);
    bar_.show(tally_.total(), share_done);
  }

  void close() {
    bar_.clear();
    fmt::print("{}{}: {}\n", dry_run_ ? "Dry run, nothing written. " : "",
               count_text(static_cast<double>(tally_.total()), "run"), tally_.to_string());
    std::fflush(stdout);
  }

  /// Names the likely cause for the latest run that had no data.
  void explain(const Settings& settings) const {
    if (!without_data_ || interrupted) return;
    log::info(fmt::format("job {} had no data: {}", to_string(without_data_->public_id),
                          doctor::likely_cause(settings, *without_data_)));
  }

  [[nodiscard]] int status() const {
    if (interrupted) throw Error("interrupted", Hint{"run it again to go on"});
    if (!unseen_.empty()) {
      throw Error(fmt::format("found no ended run of job {}",
                              excerpt(fmt::format("{}", fmt::join(unseen_, ", ")), 200)),
                  Hint{"check the ids and the cluster with sacct"});
    }
    if (tally_[Outcome::waiting] > 0) {
      throw Error(fmt::format("{} ended too recently for all samples and steps to be in",
                              count_text(static_cast<double>(tally_[Outcome::waiting]), "run")),
                  Hint{"run it again later, or leave such runs out with --until now-10m"});
    }
    return tally_[Outcome::failed] > 0 ? kFailed : kDone;
  }

 private:
  bool dry_run_;
  std::set<std::string> unseen_;
  std::optional<Run> without_data_;
  ProgressBar bar_;
  Complaints complaints_;
  Tally tally_;
};

}  // namespace

int run_backfill(const CommonOptions& common, const BackfillOptions& options) {
  BackfillPlan plan = make_plan(options);
  Services services(common, options.cluster);
  plan.policy = services.policy();
  plan.policy.force = options.force;
  slurm::Accounting(options.cluster).check_cluster();

  const auto open_store = [&] {
    auto store = std::make_unique<slurm::Accounting>(options.cluster);
    store->stay_connected();
    store->write_as(slurm::Writer::backfill, services.settings.store.take_turns);
    return store;
  };
  Account account(plan);
  stop_gently_on_signals();
  try {
    backfill(
        plan, services.source,
        {open_store,
         [&](std::span<const Verdict> verdicts, double share_done) { account.add(verdicts, share_done); },
         interrupted});
  } catch (const Error& error) {
    account.close();
    throw Error(fmt::format("stopped early, and can be run again: {}", error.what()));
  }
  account.close();
  account.explain(services.settings);
  return account.status();
}

}  // namespace jobsum::cli
