#include "reporter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jobsum/core/batches.hpp"
#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/doctor/doctor.hpp"
#include "jobsum/log/log.hpp"

namespace jobsum::cli {
namespace {

using Kind = js1::Comment::Kind;
using report::Job;

constexpr std::size_t kRunsPerRequest = 200;

bool is_part_of(const Run& run, const JobId& whole, JobId::Kind kind) {
  if (run.unstarted_tasks > 0) return kind == JobId::Kind::array_task;
  return run.public_id.kind == kind && run.public_id.number == whole.number;
}

}  // namespace

Settings settings_or_defaults(const CommonOptions& common) {
  const ConfigLocation location = config_location(common);
  try {
    return load_optional_settings(location);
  } catch (const Error& error) {
    log::warning(fmt::format("going on with the default settings: {}", error.what()));
    return {};
  }
}

Reporter::Reporter(const CommonOptions& common, ReportOptions options, Settings settings)
    : common_(common),
      options_(std::move(options)),
      settings_(std::move(settings)),
      store_(options_.cluster) {
  store_.check_cluster();
}

Reporter::Selection Reporter::select(const JobId& id, bool whole) {
  std::vector<Run> runs = store_.find({&id, 1});
  Selection selection;
  if (whole && id.kind == JobId::Kind::plain && !runs.empty()) {
    // Slurm reuses ids, so the newest record tells what this one stands for.
    const Run& newest = *std::ranges::max_element(runs, {}, &Run::age);
    selection.array = is_part_of(newest, id, JobId::Kind::array_task);
    if (selection.array || is_part_of(newest, id, JobId::Kind::het_component)) {
      std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Run>> parts;
      for (Run& run : runs) {
        if (!is_part_of(run, id, selection.array ? JobId::Kind::array_task : JobId::Kind::het_component))
          continue;
        const std::pair place(run.unstarted_tasks > 0 ? run.id : 0, run.public_id.index);
        parts[place].push_back(std::move(run));
      }
      if (selection.array && options_.run)
        throw Error("it is an array", Hint{"name one task for --run, such as 123_4"});
      for (auto& [place, its_runs] : parts) selection.jobs.push_back(choose_run(std::move(its_runs)));
      return selection;
    }
  }
  runs = runs_of(id, std::move(runs));
  if (runs.empty()) {
    throw Error(fmt::format("cluster {} has no such job that you may see", store_.cluster()),
                Hint{"a new job takes a few seconds to be recorded, and another cluster is named with -c"});
  }
  selection.jobs.push_back(choose_run(std::move(runs)));
  return selection;
}

Job Reporter::choose_run(std::vector<Run> runs) const {
  std::ranges::sort(runs, {}, &Run::age);
  const std::size_t number = options_.run.value_or(runs.size());
  if (number > runs.size())
    throw Error(fmt::format("it has no run {}", number), Hint{fmt::format("its last is {}", runs.size())});
  Job job{std::move(runs[number - 1])};
  job.run_number = number;
  job.run_count = runs.size();
  job.running = job.run.start && !job.run.end;
  if (job.running) job.run.end = std::max(*job.run.start, whole_seconds(current_time()));
  return job;
}

std::vector<Reduction> Reporter::compute(std::span<const Run* const> runs) {
  if (!services_) services_.emplace(common_, options_.cluster);
  return summarize(services_->source, runs);
}

Reporter::Outcome Reporter::summary_of(const Job& job) {
  const Run& run = job.run;
  const js1::Comment stored(job.running || options_.force ? "" : run.comment);
  if (stored.kind == Kind::summary || stored.kind == Kind::short_run)
    return {std::string(trim(run.comment)), ""};
  if (stored.kind == Kind::damaged) {
    log::warning(fmt::format("job {}: {}", to_string(run.public_id), stored.problem));
  }
  if (is_short(run, settings_.series.scrape_interval)) return {std::string(js1::kShort), ""};
  try {
    const Reduction reduction = compute(std::array{&run}).front();
    if (reduction.failure) return {"", reduction.failure->what()};
    if (reduction.summary) return {js1::encode(*reduction.summary), ""};
    return {std::string(js1::kNone), ""};
  } catch (const Error& error) {
    return {std::string(stored.kind == Kind::no_data ? js1::kNone : ""), error.what()};
  }
}

void Reporter::add_job(Job job, Reports& reports) {
  const Run& run = job.run;
  const auto fail = [&](const std::string& cause) {
    reports.failures.push_back(fmt::format("job {}: {}", to_string(run.public_id), cause));
  };
  if (run.flaw) return fail(run.flaw->what());
  if (run.start) {
    const Outcome outcome = summary_of(job);
    if (outcome.token == js1::kShort) {
      job.why_not = job.running ? "it has not run for long enough to be sampled"
                                : "the run was too short to be sampled";
    } else if (outcome.token == js1::kNone) {
      job.why_not = "Prometheus had no samples of the run";
      fail(outcome.failure.empty()
               ? "Prometheus has no samples of it: " + doctor::likely_cause(services_->settings, run)
               : "it had no samples when it ended, and now " + outcome.failure);
    } else if (outcome.token.empty()) {
      job.why_not = "no usable one is stored, and none could be worked out";
      fail(outcome.failure);
    } else {
      job.summary = js1::decode(outcome.token);
    }
  } else {
    fail(run.end ? "it never ran" : "it has not started yet");
  }

  report::Advice advice = report::advise(job, settings_.report.advice);
  // A job can have a great many steps, so they are read only where they have something to add.
  const bool sizes_cores = std::ranges::any_of(advice.findings, [](const report::Finding& finding) {
    return finding.kind == "serial" || finding.kind == "low_cpu";
  });
  if (run.start && (!job.summary || sizes_cores)) job.steps = store_.steps_of(run);
  if (job.steps.most_tasks > 1) advice = report::advise(job, settings_.report.advice);
  for (const std::string& problem : advice.broken_rules) log::warning(problem);
  if (options_.batch_script) job.script = store_.script_of(run);
  reports.documents.push_back(report::describe_job(job, advice, settings_.report, {options_.all_nodes}));
}

void Reporter::add_array(const JobId& id, std::vector<Job> tasks, Reports& reports) {
  std::vector<Job*> afresh;
  for (Job& task : tasks) {
    if (!task.run.start || task.running) continue;
    if (options_.force) {
      if (!is_short(task.run, settings_.series.scrape_interval)) afresh.push_back(&task);
    } else if (js1::Comment stored(task.run.comment); stored.kind == Kind::summary) {
      task.summary = std::move(stored.summary);
    }
  }
  for (const auto batch : batches(std::span(afresh), kRunsPerRequest)) {
    std::vector<const Run*> runs;
    std::ranges::transform(batch, std::back_inserter(runs), [](const Job* task) { return &task->run; });
    std::vector<Reduction> reductions = compute(runs);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (const auto& failure = reductions[i].failure)
        reports.failures.push_back(
            fmt::format("job {}: {}", to_string(batch[i]->run.public_id), failure->what()));
      batch[i]->summary = std::move(reductions[i].summary);
    }
  }
  report::Document document = report::describe_array(id.number, tasks, settings_.report);
  if (options_.batch_script)
    document.insert(document.end() - 1, report::describe_script(store_.script_of(tasks.front().run)));
  reports.documents.push_back(std::move(document));
}

Reports Reporter::report(const JobId& id) {
  Selection selection = select(id, true);
  Reports reports;
  if (selection.array) {
    add_array(id, std::move(selection.jobs), reports);
  } else {
    for (Job& job : selection.jobs) add_job(std::move(job), reports);
  }
  return reports;
}

std::string Reporter::figures(const JobId& id) {
  const Job job = select(id, false).jobs.front();
  const Run& run = job.run;
  const Outcome outcome = run.start ? summary_of(job) : Outcome{std::string(js1::kNone), ""};
  if (outcome.token.empty()) throw Error(outcome.failure);
  if (options_.base64) return outcome.token.substr(js1::kPrefix.size());
  return js1::to_jobstats_json(outcome.token, run.allocation.gpus.value_or(0),
                               run.start ? run.elapsed().count() : 0);
}

bool Reporter::is_settled(const JobId& id, int least_tasks) {
  const Selection selection = select(id, true);
  // slurmctld can tell of an array's end seconds before slurmdbd has heard of all its tasks.
  int tasks = 0;
  for (const Job& job : selection.jobs) tasks += job.tasks();
  if (selection.array && tasks < least_tasks) return false;
  return std::ranges::all_of(selection.jobs, [](const Job& job) {
    const Run& run = job.run;
    return run.end && !job.running && run.state != State::requeued && (!run.start || !run.comment.empty());
  });
}

}  // namespace jobsum::cli
