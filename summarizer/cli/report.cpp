#include <fmt/format.h>

#include <algorithm>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/log/log.hpp"
#include "jobsum/pipeline/summarize.hpp"
#include "jobsum/report/text_report.hpp"
#include "services.hpp"

namespace jobsum::cli {
namespace {

class Reporter {
 public:
  Reporter(const CommonOptions& common, const ReportOptions& options)
      : common_(common), options_(options), store_(options.cluster) {
    store_.check_cluster();
  }

  /// Throws Error if there is nothing to report.
  void report(const JobId& id) {
    Run run = latest_run(id);
    if (!run.start) throw Error(run.end ? "it never ran" : "it has not started yet");
    const bool running = !run.end;
    if (running) run.end = std::max(*run.start, whole_seconds(current_time()));
    const js1::Comment stored(running || options_.force ? "" : run.comment);
    if (stored.kind == js1::Comment::Kind::damaged) throw Error(stored.problem);
    const bool usable =
        stored.kind == js1::Comment::Kind::summary || stored.kind == js1::Comment::Kind::short_run;
    const std::string token = usable ? std::string(trim(run.comment)) : compute(run);

    if (options_.base64) return fmt::print("{}\n", token.substr(js1::kPrefix.size()));
    if (options_.json)
      return fmt::print("{}\n",
                        js1::to_jobstats_json(token, run.allocation.gpus.value_or(0), run.elapsed().count()));
    fmt::print("{}", report::describe_job(run));
    if (token == js1::kShort)
      throw Error("it ran for too short a time to be sampled", Hint{"sacct has Slurm's own figures"});
    if (token == js1::kNone)
      throw Error("Prometheus has no samples of it", Hint{"`-d` shows what was asked"});
    fmt::print("{}", report::describe_usage(run, js1::decode(token)));
  }

 private:
  Run latest_run(const JobId& id) {
    std::vector<Run> runs = store_.find({&id, 1});
    if (id.kind == JobId::Kind::plain)
      std::erase_if(runs, [&](const Run& run) { return run.id != id.number; });
    if (runs.empty()) {
      throw Error(fmt::format("cluster {} has no such job that you may see", store_.cluster()),
                  Hint{"if it ran on another, name that with -c"});
    }
    return std::ranges::max(runs, {}, &Run::submit);
  }

  std::string compute(const Run& run) {
    if (!services_) services_.emplace(common_, options_.cluster);
    if (is_short(run, services_->settings.series.scrape_interval)) return std::string(js1::kShort);
    const Reduction reduction = summarize(services_->source, std::array{&run}).front();
    if (reduction.failure) throw Error(*reduction.failure);
    return reduction.summary ? js1::encode(*reduction.summary) : std::string(js1::kNone);
  }

  const CommonOptions& common_;
  const ReportOptions& options_;
  slurm::Accounting store_;
  /// Only once a summary has to be worked out: a stored one needs neither configuration nor Prometheus.
  std::optional<Services> services_;
};

}  // namespace

int run_report(const CommonOptions& common, const ReportOptions& options) {
  if (options.jobs.empty()) throw UsageError("name a job or a command", Hint{"see `jobsum --help`"});
  std::vector<JobId> ids;
  std::ranges::transform(options.jobs, std::back_inserter(ids), JobId::parse);
  Reporter reporter(common, options);
  int status = kDone;
  for (const JobId& id : ids) {
    try {
      reporter.report(id);
    } catch (const Error& error) {
      std::fflush(stdout);
      log::error(fmt::format("job {}: {}", to_string(id), error.what()));
      status = kFailed;
    }
  }
  return status;
}

}  // namespace jobsum::cli
