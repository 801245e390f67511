#include <algorithm>

#include "causes.hpp"
#include "checks.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/pipeline/summarize.hpp"
#include "jobsum/prometheus/selectors.hpp"
#include "missing_samples.hpp"

namespace jobsum::doctor {
namespace {

using namespace prometheus;

/// A few recent runs stand for all, and their last minutes for the whole of each.
constexpr std::size_t kTriedRuns = 10;
constexpr std::size_t kTriedNodes = 20;
constexpr auto kTriedTime = 15min;

/// Long enough for two scrapes, and short enough to show a target that has just gone down.
Window last_scrapes(const Metrics& metrics) {
  return last(std::max<Milliseconds>(4 * metrics.settings.series.scrape_interval, 5s));
}

bool ties_series_to_jobs(Metrics& metrics, const Candidate& candidate) {
  const Selector any_job = job_selector(*candidate.dialect, {&candidate.metric, 1}, ".+");
  return !metrics.api.label_values(kMetricLabel, any_job, last(24h)).empty();
}

/// The last hour's series of that kind on the cluster's nodes, one for each host and cluster label.
std::vector<std::pair<Candidate, Series>> series_on_nodes(Metrics& metrics, DeviceKind kind,
                                                          const slurm::Controller& controller) {
  std::vector<std::pair<Candidate, Series>> found;
  std::set<std::string> asked;
  for (const Candidate& candidate : metrics.candidates(kind, last(1h))) {
    if (!asked.insert(candidate.metric).second) continue;
    auto series = metrics.groups({metric_matcher({&candidate.metric, 1})},
                                 metrics.place_labels(*candidate.dialect), last(1h));
    const auto names = metrics.nodes_of(series, controller.nodes, candidate.dialect->host_labels);
    for (std::size_t i = 0; i < series.size(); ++i) {
      if (!names[i].empty()) found.emplace_back(candidate, std::move(series[i]));
    }
  }
  return found;
}

/// Summarizes the latest runs that could have samples of that kind. Nothing if there is none.
std::optional<Result> try_runs(Metrics& metrics, std::span<const Run> recent, DeviceKind kind,
                               const slurm::Controller& controller) {
  const bool gpu = kind == DeviceKind::gpu;
  std::vector<Run> runs;
  for (const Run& run : recent) {
    if (runs.size() == kTriedRuns || is_short(run, metrics.settings.series.scrape_interval) ||
        (gpu && !(run.allocation.gpus > 0)))
      continue;
    // A wide run would take long, but is better than none.
    if (run.nodes.size() > kTriedNodes && !runs.empty()) continue;
    runs.emplace_back(run).start = std::max(*run.start, *run.end - kTriedTime);
  }
  if (runs.empty()) return std::nullopt;
  std::vector<const Run*> pointers;
  std::ranges::transform(runs, std::back_inserter(pointers), [](const Run& run) { return &run; });
  std::vector<const Run*> without;
  const std::vector<Summary> summaries = summaries_of(pointers, metrics.settings, metrics.site);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Totals totals = summaries[i].totals();
    if (!(gpu ? totals.gpus : totals.nodes)) without.push_back(pointers[i]);
  }
  const std::string tried = count_text(static_cast<double>(runs.size()), gpu ? "GPU run" : "run");
  if (without.empty()) return Result{Status::ok, "found for the last " + tried};
  Result result = explain_missing(metrics, *without.front(), without.front()->nodes, kind, &controller);
  result.seen = fmt::format("none for {} of the last {}; for job {}, {}", without.size(), tried,
                            to_string(without.front()->public_id), result.seen);
  if (without.size() < runs.size()) result.status = Status::warning;
  return result;
}

}  // namespace

Result check_dialects(Metrics& metrics) {
  std::vector<std::string> names;
  for (const DeviceKind kind : {DeviceKind::cgroup, DeviceKind::gpu}) {
    for (const Candidate& candidate : metrics.candidates(kind, last(1h))) {
      if (ties_series_to_jobs(metrics, candidate)) names.push_back(candidate.dialect->name);
    }
  }
  if (names.empty()) return {Status::skipped, "no series of the last day belongs to a job"};
  return {Status::ok, some_of(names, 12)};
}

Result check_cluster_label(Metrics& metrics, const slurm::Controller& controller) {
  const std::string& label = metrics.settings.series.cluster_label;
  std::set<std::string> taken;
  std::set<std::string> foreign;
  for (const auto& [candidate, series] : series_on_nodes(metrics, DeviceKind::cgroup, controller)) {
    const std::string_view value = series.label(label);
    (metrics.is_foreign(series) ? foreign : taken)
        .insert(value.empty() ? "absent" : fmt::format("\"{}\"", value));
  }
  if (!taken.empty())
    return {Status::ok, fmt::format("{} is {} on the nodes of {}", label, some_of(taken), metrics.cluster)};
  if (foreign.empty()) return {Status::skipped, "the nodes had no job series in the last hour"};
  return {Status::failed,
          fmt::format("{} is {} on the nodes of {}, which stands for another cluster", label,
                      some_of(foreign), metrics.cluster),
          "correct the targets' label; or, if that value is this cluster's, add under [prometheus] in "
          "jobsum.toml",
          {fmt::format(R"(cluster_values = {{ "{}" = [{}] }})", metrics.cluster, fmt::join(foreign, ", "))}};
}

Result check_nodes(Metrics& metrics, const slurm::Controller& controller) {
  const auto targets_in = [&](const Window& window) {
    Targets targets = metrics.targets(DeviceKind::cgroup, controller.nodes, window);
    std::erase_if(targets.absent,
                  [&](const std::string& node) { return controller.resting_nodes.contains(node); });
    for (const std::string& node : controller.resting_nodes) targets.down.erase(node);
    return targets;
  };
  Targets targets = targets_in(last_scrapes(metrics));
  // Samples may be late, or further apart than the setting says, so only a longer silence counts.
  if (!targets.absent.empty()) targets = targets_in(last(5min));
  if (auto failure = unscraped(targets, DeviceKind::cgroup, metrics.cluster)) return *failure;
  const bool all = targets.up.size() == controller.nodes.size();
  return {targets.up.empty() ? Status::skipped : Status::ok,
          fmt::format("{} of {} are scraped{}", targets.up.size(), controller.nodes.size(),
                      all ? "" : "; Slurm has the rest out of service")};
}

Result check_job_series(Metrics& metrics, std::span<const Run> recent, const slurm::Controller& controller) {
  return try_runs(metrics, recent, DeviceKind::cgroup, controller)
      .value_or(Result{Status::skipped, "no job that was long enough to be sampled has ended lately"});
}

Result check_gpu_series(Metrics& metrics, std::span<const Run> recent, const slurm::Controller& controller) {
  if (auto result = try_runs(metrics, recent, DeviceKind::gpu, controller)) return *result;
  const auto series = series_on_nodes(metrics, DeviceKind::gpu, controller);
  if (series.empty()) return {Status::ok, "no GPU is exported, and no recent job had one"};
  const auto candidates = metrics.candidates(DeviceKind::gpu, last(1h));
  if (std::ranges::any_of(
          candidates, [&](const Candidate& candidate) { return ties_series_to_jobs(metrics, candidate); })) {
    return {Status::ok, "they say which job holds each GPU"};
  }
  Result result =
      no_gpu_ownership("GPU series exist, none with a job; unless no job had a GPU in the last day",
                       *series.front().first.dialect);
  result.status = Status::warning;
  return result;
}

Result check_tres(Metrics* metrics, const slurm::Controller& controller) {
  const std::string tres = controller.setting("AccountingStorageTRES");
  const auto names_gpus = [](std::string_view name) {
    return name == "gres/gpu" || name.starts_with("gres/gpu:");
  };
  if (std::ranges::any_of(split(tres, ","), names_gpus)) return {Status::ok, "Slurm records GPUs"};
  if (metrics == nullptr)
    return {Status::skipped, "Slurm records no GPUs; whether there are any needs Prometheus"};
  const auto series = series_on_nodes(*metrics, DeviceKind::gpu, controller);
  if (std::ranges::all_of(series, [&](const auto& entry) { return metrics->is_foreign(entry.second); })) {
    return {Status::ok, "Slurm records no GPUs, and none is exported"};
  }
  return {Status::failed,
          "GPU series exist, but AccountingStorageTRES lacks gres/gpu, so Slurm records no GPUs",
          "set this in slurm.conf, and restart slurmctld",
          {fmt::format("AccountingStorageTRES={},gres/gpu", tres)}};
}

}  // namespace jobsum::doctor
