#include <algorithm>

#include "checks.hpp"
#include "jobsum/core/js1.hpp"
#include "jobsum/pipeline/summarize.hpp"
#include "jobsum/prometheus/selectors.hpp"
#include "missing_samples.hpp"

namespace jobsum::doctor {
namespace {

using namespace prometheus;
using Kind = js1::Comment::Kind;

Result find_run(const std::string& cluster, const JobId& job, Run& run) {
  slurm::Accounting store(cluster);
  store.check_cluster();
  const std::vector<Run> runs = runs_of(job, store.find({&job, 1}));
  if (runs.empty()) {
    const std::string privacy = privacy_note(store.cluster());
    const std::string seen = fmt::format("cluster {} shows no job {}", store.cluster(), to_string(job));
    if (!privacy.empty())
      return {Status::failed, fmt::format("{}; {}", seen, privacy),
              "ask its owner, a coordinator of its account or an operator"};
    return {Status::failed, seen, "check the id; if it ran on another cluster, name that with -c"};
  }
  run = runs.back();
  if (run.flaw) throw Error(*run.flaw);
  if (!run.start)
    return {Status::skipped, run.end ? "it never ran, so it has no data" : "it has not started yet"};
  if (!run.end) run.end = std::max(*run.start, whole_seconds(current_time()));
  return {Status::ok,
          fmt::format("{} (raw id {}{}), {}, from {} to {} on {}{}", to_string(run.public_id), run.id,
                      run.sluid.empty() ? "" : ", SLUID " + run.sluid, to_string(run.state),
                      format_time(*run.start), format_time(*run.end), some_of(run.nodes),
                      run.allocation.gpus > 0 ? fmt::format(", with {} GPUs", *run.allocation.gpus) : "")};
}

Result check_stored(const Run& run) {
  const js1::Comment comment(run.comment);
  const std::string backfill =
      fmt::format("jobsum backfill -c {} --jobs {}", run.cluster, to_string(run.public_id));
  switch (comment.kind) {
    case Kind::summary:
      return {Status::ok, fmt::format("a summary that covers {:g}% of the run",
                                      100 * comment.summary.coverage.value_or(1))};
    case Kind::short_run:
      return {Status::ok, "Short"};
    case Kind::foreign:
      return check_other_comments({&run, 1});
    case Kind::damaged:
      return {Status::failed, comment.problem, "store it afresh", {backfill + " --force"}};
    default:
      if (run.state == State::running || run.state == State::suspended)
        return {Status::ok, "nothing, until it ends"};
      return {Status::warning,
              comment.kind == Kind::no_data ? "None: Prometheus had no samples when asked" : "nothing",
              "once it has samples, store its summary",
              {backfill}};
  }
}

/// Those of the run's nodes that have no samples of that kind, or fewer GPUs than an even share.
std::vector<std::string> lacking_nodes(const Run& run, const Summary& summary, DeviceKind kind) {
  const std::size_t share = std::max<std::size_t>(1, run.allocation.gpus.value_or(0) / run.nodes.size());
  std::vector<std::string> nodes;
  std::ranges::copy_if(run.nodes, std::back_inserter(nodes), [&](const std::string& name) {
    const auto node = summary.nodes.find(name);
    return node == summary.nodes.end() ||
           (kind == DeviceKind::gpu ? node->second.gpus.size() < share : !node->second.complete());
  });
  return nodes;
}

std::vector<std::string> gaps_of(const Summary& summary, DeviceKind kind) {
  std::vector<std::string> gaps;
  for (const auto& [name, node] : summary.nodes) {
    if (kind == DeviceKind::cgroup && node.coverage)
      gaps.push_back(fmt::format("{} ({:g}%)", name, 100 * *node.coverage));
    for (const auto& [id, gpu] : node.gpus) {
      if (kind == DeviceKind::gpu && gpu.coverage)
        gaps.push_back(fmt::format("{} GPU {} ({:g}%)", name, id, 100 * *gpu.coverage));
    }
  }
  return gaps;
}

Result check_samples(Metrics& metrics, const Run& run, const Summary& summary, DeviceKind kind,
                     const slurm::Controller* controller) {
  const bool gpu = kind == DeviceKind::gpu;
  const double found = (gpu ? summary.totals().gpus : summary.totals().nodes).value_or(0);
  const double expected =
      gpu ? std::max(1, run.allocation.gpus.value_or(0)) : static_cast<double>(run.nodes.size());
  const std::string count =
      fmt::format("{} of {} {}", found, std::max(found, expected), gpu ? "GPUs" : "nodes");
  const std::vector<std::string> gaps = gaps_of(summary, kind);
  const std::vector<std::string> lacking = lacking_nodes(run, summary, kind);
  if (found < expected && !lacking.empty()) {
    Result result = explain_missing(metrics, run, lacking, kind, controller);
    result.seen = fmt::format("{}, with {} on {}: {}", count, gpu && found > 0 ? "too few" : "none",
                              some_of(lacking, 50), result.seen);
    return result;
  }
  if (!gaps.empty()) {
    return {Status::warning, fmt::format("{}, seen only in part: {}", count, some_of(gaps, 50)),
            "their exporter or Prometheus was down for a while, or a metric is missing; plot `up` and the "
            "queries below"};
  }
  return {found < expected ? Status::warning : Status::ok, count + ", for the whole run"};
}

Result list_queries(Metrics& metrics, const Run& run) {
  Result result{Status::ok, fmt::format("to paste into Prometheus, with the evaluation time {}",
                                        run.end->time_since_epoch().count())};
  const std::string ids = id_pattern(std::array{&run});
  for (const DeviceKind kind : {DeviceKind::cgroup, DeviceKind::gpu}) {
    if (kind == DeviceKind::gpu && !run.allocation.may_have_gpus()) continue;
    std::vector<Candidate> candidates = metrics.candidates(kind, run.window());
    const auto selector = [&](const Candidate& each) {
      return job_selector(*each.dialect, each.dialect->metrics(), ids);
    };
    const auto served = std::ranges::find_if(candidates, [&](const Candidate& each) {
      return !metrics.api.label_values(kMetricLabel, selector(each), run.window()).empty();
    });
    if (served != candidates.end()) candidates = {*served};
    for (const Candidate& each : candidates)
      result.lines.push_back(
          fmt::format("{}[{}s]", to_promql(selector(each)), std::max(1L, (*run.end - *run.start).count())));
  }
  if (result.lines.empty()) return {Status::skipped, "the server has no metric that jobsum knows"};
  return result;
}

std::optional<slurm::Controller> controller_of(const Run& run) try {
  return run.cluster == slurm::local_cluster().name ? std::optional(slurm::survey_controller())
                                                    : std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // It would only add Slurm's cgroup settings to an explanation.
}

}  // namespace

std::vector<Check> check_job(const ConfigLocation& config, const std::string& cluster, const JobId& job) {
  Findings findings;
  Run run;
  if (!findings.add("job", [&] { return find_run(cluster, job, run); })) return findings.take();
  findings.add("stored", [&] { return check_stored(run); });
  std::optional<Settings> settings;
  if (!findings.add("configuration", [&] { return check_configuration(config, settings); }))
    return findings.take();
  if (is_short(run, settings->series.scrape_interval)) {
    findings.add("samples", [] { return Result{Status::skipped, "it ran for under two scrape intervals"}; });
    return findings.take();
  }
  Metrics metrics(*settings, run.cluster);
  Summary summary;
  const bool read = findings.add("prometheus", [&] {
    Result result = check_server(metrics);
    if (result.status == Status::ok)
      summary = summaries_of(std::array<const Run*, 1>{&run}, *settings, metrics.site).front();
    return result;
  });
  if (!read) return findings.take();
  const auto controller = summary.coverage == 1 ? std::nullopt : controller_of(run);
  const auto samples = [&](DeviceKind kind) {
    return check_samples(metrics, run, summary, kind, controller ? &*controller : nullptr);
  };
  findings.add("CPU samples", [&] { return samples(DeviceKind::cgroup); });
  if (run.allocation.gpus > 0 || run.allocation.shares_gpus || summary.gpus > 0)
    findings.add("GPU samples", [&] { return samples(DeviceKind::gpu); });
  findings.add("queries", [&] { return list_queries(metrics, run); });
  return findings.take();
}

std::string likely_cause(const Settings& settings, const Run& run) {
  const std::string other_cluster =
      run.cluster == slurm::local_cluster().name ? "" : fmt::format("-c {} ", run.cluster);
  const std::string more = fmt::format("see `jobsum doctor {}{}`", other_cluster, to_string(run.public_id));
  try {
    Metrics metrics(settings, run.cluster);
    return fmt::format("{}; {}", explain_missing(metrics, run, run.nodes, DeviceKind::cgroup, nullptr).seen,
                       more);
  } catch (const Error& error) {
    return fmt::format("{}; {}", error.cause(), more);
  }
}

}  // namespace jobsum::doctor
