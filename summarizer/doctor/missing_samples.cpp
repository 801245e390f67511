#include "missing_samples.hpp"

#include <algorithm>
#include <array>

#include "causes.hpp"
#include "jobsum/prometheus/selectors.hpp"

namespace jobsum::doctor {
namespace {

using namespace prometheus;

/// A clock that is wrong by a time zone is wrong by less.
constexpr auto kLargestSkew = 24h;
/// A question about other jobs' series need not span a long run, or all of a wide one.
constexpr auto kGlimpse = 1h;
constexpr std::size_t kGlimpsedTargets = 50;

class Inquiry {
 public:
  Inquiry(Metrics& metrics, const Run& run, std::span<const std::string> nodes, DeviceKind kind,
          const slurm::Controller* controller)
      : metrics_(metrics),
        run_(run),
        nodes_(nodes),
        kind_(kind),
        controller_(controller),
        candidates_(metrics.candidates(kind, run.window())) {}

  Result conclude() {
    if (auto result = elsewhere()) return *result;
    // A scrape in the run's first moments, before its cgroup was made, proves nothing.
    const Window glimpse{run_.window().until - std::min<Milliseconds>(kGlimpse, run_.window().length() / 2),
                         run_.window().until};
    const Targets targets = metrics_.targets(kind_, nodes_, glimpse);
    if (auto result = targets.any ? unscraped(targets, kind_, run_.cluster) : std::nullopt) return *result;
    if (auto result = at_another_time()) return *result;
    if (!targets.any) return nothing_then(glimpse);
    std::vector<std::string> instances;
    for (const auto& [node, own] : targets.up) instances.insert(instances.end(), own.begin(), own.end());
    instances.resize(std::min(instances.size(), kGlimpsedTargets));
    if (auto result = of_other_jobs(instances, glimpse)) return *result;
    return no_metric(instances, glimpse);
  }

 private:
  /// The job's series within the window, whatever their cluster and node.
  std::vector<Series> job_series(const Candidate& candidate, const Window& window) {
    const Dialect& dialect = *candidate.dialect;
    if ((dialect.owner ? dialect.owner->job_label : dialect.job_label).empty()) return {};
    return metrics_.groups(job_selector(dialect, {&candidate.metric, 1}, id_pattern(std::array{&run_})),
                           metrics_.place_labels(dialect), window);
  }

  std::optional<Result> elsewhere() {
    const std::string& label = metrics_.settings.series.cluster_label;
    for (const Candidate& candidate : candidates_) {
      const std::vector<Series> series = job_series(candidate, run_.window());
      const auto names = metrics_.nodes_of(series, run_.nodes, candidate.dialect->host_labels);
      std::set<std::string> foreign;
      std::set<std::string> unknown_hosts;
      for (std::size_t i = 0; i < series.size(); ++i) {
        const bool wanted = std::ranges::count(nodes_, names[i]) > 0;
        if (wanted && metrics_.is_foreign(series[i])) foreign.emplace(series[i].label(label));
        if (names[i].empty() && !metrics_.is_foreign(series[i]))
          unknown_hosts.emplace(series[i].label(kInstanceLabel));
      }
      if (!foreign.empty()) {
        return Result{
            Status::failed,
            fmt::format("the cluster matcher leaves nothing: its series have {}=\"{}\", which stands for "
                        "another cluster than {}",
                        label, some_of(foreign), run_.cluster),
            fmt::format("give the targets the label {}: {}; or, if that value is this cluster's, add under "
                        "[prometheus] in jobsum.toml",
                        label, run_.cluster),
            {fmt::format(R"(cluster_values = {{ "{}" = ["{}"] }})", run_.cluster, *foreign.begin())}};
      }
      if (!unknown_hosts.empty()) {
        return Result{
            Status::failed,
            fmt::format(
                "the node matcher leaves nothing: its series are on {}, which Slurm does not know as {}",
                some_of(unknown_hosts), some_of(nodes_)),
            "scrape each node by its Slurm name or NodeAddr; or give the targets this label in "
            "prometheus.yml",
            {fmt::format("labels: {{{}: {}}}", label, run_.cluster)}};
      }
    }
    return std::nullopt;
  }

  std::optional<Result> at_another_time() {
    const Window window = run_.window();
    for (const Candidate& candidate : candidates_) {
      for (const auto& [when, other] :
           {std::pair("before", Window{window.after - kLargestSkew, window.after}),
            {"after", {window.until, window.until + kLargestSkew}}}) {
        std::vector<Series> series = job_series(candidate, other);
        std::erase_if(series, [&](const Series& each) { return metrics_.is_foreign(each); });
        if (std::ranges::count(metrics_.nodes_of(series, nodes_, candidate.dialect->host_labels), "") ==
            std::ssize(series))
          continue;
        return Result{
            Status::failed,
            fmt::format("the time matcher leaves nothing: its series have samples only {} the run's {} to {}",
                        when, format_time(*run_.start), format_time(*run_.end)),
            "unless those are of another run of the job, the clocks of slurmctld and Prometheus differ: "
            "compare `date -u` on both"};
      }
    }
    return std::nullopt;
  }

  /// There is no `up` series for that time, as also on a server that samples are pushed to.
  Result nothing_then(const Window& window) {
    if (!candidates_.empty() &&
        !metrics_.groups({metric_matcher({&candidates_.front().metric, 1})}, {}, window).empty()) {
      return {Status::failed,
              fmt::format("the job matcher leaves nothing: other jobs have series from that time, and no "
                          "`up` series tells whether {} was scraped",
                          some_of(nodes_)),
              "check that the exporter runs there, and that its samples reach the server"};
    }
    const Instant now = current_time();
    if (metrics_.groups(any_target(), {}, {now - 5min, now}).empty()) {
      return *unscraped({{}, {}, {nodes_.begin(), nodes_.end()}, {}, false}, kind_, run_.cluster);
    }
    return {Status::failed,
            fmt::format("the time matcher leaves nothing: Prometheus holds no scrapes at all from around {}",
                        format_time(*run_.end)),
            "it was not scraping then, or has dropped them; for later jobs, raise "
            "--storage.tsdb.retention.time or store summaries as jobs end"};
  }

  /// The nodes have the metrics, but not for this job.
  std::optional<Result> of_other_jobs(std::span<const std::string> instances, const Window& window) {
    std::optional<Result> unlabelled;
    for (const Candidate& candidate : candidates_) {
      const std::string& label = candidate.dialect->job_label;
      if (label.empty()) continue;
      const Selector on_nodes = on_instances({metric_matcher({&candidate.metric, 1})}, instances);
      std::set<std::string> values;
      for (const Series& series : metrics_.groups(on_nodes, {label}, window))
        values.emplace(series.label(label));
      const bool any_series = !values.empty();
      values.erase("");
      if (!values.empty()) {
        return blame(fmt::format("the job matcher leaves nothing: {} on {} has {}={}, and not {}",
                                 candidate.metric, some_of(nodes_), label, some_of(values), run_.id),
                     *candidate.dialect, true);
      }
      if (any_series && !unlabelled) {
        unlabelled = blame(fmt::format("the job matcher leaves nothing: {} on {} has an empty {}",
                                       candidate.metric, some_of(nodes_), label),
                           *candidate.dialect, false);
      }
    }
    return unlabelled;
  }

  [[nodiscard]] Result blame(const std::string& seen, const Dialect& dialect, bool sees_other_jobs) const {
    return kind_ == DeviceKind::gpu ? no_gpu_ownership(seen, dialect) : no_cgroups(seen, sees_other_jobs);
  }

  [[nodiscard]] Result no_cgroups(const std::string& seen, bool sees_other_jobs = false) const {
    const std::string settings =
        controller_ != nullptr ? fmt::format(" ({})", cgroup_settings(*controller_)) : "";
    if (!sees_other_jobs && controller_ != nullptr && !makes_cgroups(*controller_)) {
      return turn_on_cgroups(Status::failed,
                             fmt::format("{}; Slurm makes no cgroups for jobs{}", seen, settings));
    }
    return {Status::failed,
            fmt::format("{}; the exporter misses Slurm's cgroups, or no step ran there{}", seen, settings),
            "while a job runs, see on its node where they are, and use an exporter that reads that layout: "
            "some miss slurm_<node>, <node>_slurmstepd.scope, or folders named by a SLUID",
            {"find /sys/fs/cgroup -maxdepth 4 -path '*slurm*' -type d"}};
  }

  Result no_metric(std::span<const std::string> instances, const Window& window) {
    const std::string_view telltale =
        kind_ == DeviceKind::gpu ? "(?i:.*(gpu|dcgm).*)" : "(?i:.*(cgroup|slurm|job).*)";
    const auto similar = metrics_.api.label_values(
        kMetricLabel, on_instances({{std::string(kMetricLabel), std::string(telltale)}}, instances), window);
    const auto known = [&](const std::string& name) {
      return std::ranges::count(candidates_, name, &Candidate::metric) > 0;
    };
    const std::string seen = fmt::format("the metric matcher leaves nothing: {} is up, with no {} series",
                                         some_of(instances), kind_ == DeviceKind::gpu ? "GPU" : "job");
    if (!similar.empty() && std::ranges::none_of(similar, known)) {
      return {Status::failed, fmt::format("{} that jobsum knows; it has {}", seen, some_of(similar)),
              "if those are about jobs, describe them in a [[dialect]] table (docs/dialects.md); otherwise "
              "run an exporter that is listed there"};
    }
    if (kind_ == DeviceKind::cgroup) return no_cgroups(seen);
    return {Status::failed, seen,
            "run a GPU exporter that docs/dialects.md lists on each GPU node, and add it to prometheus.yml"};
  }

  Metrics& metrics_;
  const Run& run_;
  std::span<const std::string> nodes_;
  DeviceKind kind_;
  const slurm::Controller* controller_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Result explain_missing(Metrics& metrics, const Run& run, std::span<const std::string> nodes, DeviceKind kind,
                       const slurm::Controller* controller) {
  return Inquiry(metrics, run, nodes, kind, controller).conclude();
}

}  // namespace jobsum::doctor
