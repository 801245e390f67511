#include "metrics.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "jobsum/pipeline/summarize.hpp"
#include "jobsum/prometheus/cluster_rule.hpp"
#include "jobsum/prometheus/node_names.hpp"
#include "jobsum/prometheus/selectors.hpp"
#include "jobsum/prometheus/source.hpp"

namespace jobsum::doctor {
namespace {

using namespace prometheus;

/// Someone is waiting for the answer.
constexpr Milliseconds kLongestTimeout = 15s;
/// An exporter of jobs may have no series while its nodes are idle.
constexpr auto kIdleTime = 24h;

Window with_idle_time(const Window& window) { return {window.after - kIdleTime, window.until + kIdleTime}; }

Settings impatient(Settings settings) {
  settings.server.timeout = std::min(settings.server.timeout, kLongestTimeout);
  return settings;
}

}  // namespace

Metrics::Metrics(const Settings& configured, const std::string& cluster_name)
    : settings(impatient(configured)), cluster(cluster_name), api(settings.server), site(cluster_name) {}

const std::set<std::string>& Metrics::metric_names(const Window& window) {
  const Window wide = with_idle_time(window);
  if (!names_window_ || names_window_->joined(window) != names_window_) {
    const std::vector<std::string> names = api.label_values(kMetricLabel, {}, wide);
    names_ = {names.begin(), names.end()};
    names_window_ = wide;
  }
  return names_;
}

std::vector<Candidate> Metrics::candidates(DeviceKind kind, const Window& window) {
  const auto known = [&](const std::string& name) { return metric_names(window).contains(name); };
  std::vector<Candidate> found;
  for (const Dialect& dialect : settings.series.dialects) {
    const std::vector<std::string> metrics = key_metrics(dialect);
    const auto metric = std::ranges::find_if(metrics, known);
    if (dialect.kind == kind && metric != metrics.end() && (!dialect.owner || known(dialect.owner->metric)))
      found.push_back({&dialect, *metric});
  }
  return found;
}

std::vector<Series> Metrics::groups(const Selector& selector, const std::set<std::string>& labels,
                                    const Window& window) {
  return api.evaluate(fmt::format("count by ({}) (count_over_time({}[{}ms]))", fmt::join(labels, ","),
                                  to_promql(selector), std::max(window.length(), 1ms).count()),
                      window.until);
}

std::set<std::string> Metrics::place_labels(const Dialect& dialect) const {
  std::set<std::string> labels{settings.series.cluster_label, std::string(kInstanceLabel)};
  labels.insert(dialect.host_labels.begin(), dialect.host_labels.end());
  return labels;
}

std::vector<std::string> Metrics::nodes_of(std::span<const Series> series, std::span<const std::string> nodes,
                                           const LabelChoice& host_labels) {
  std::vector<std::string> found(series.size());
  std::set<std::string> unmet(nodes.begin(), nodes.end());
  const auto match = [&](const auto& find) {
    for (std::size_t i = 0; i < series.size(); ++i) {
      const std::array hosts{series[i].first_label(host_labels), host_of(series[i].label(kInstanceLabel))};
      if (const std::string* node = found[i].empty() ? find(hosts) : nullptr) unmet.erase(found[i] = *node);
    }
  };
  NodeNames all(nodes, site);
  match([&](std::span<const std::string_view> hosts) { return all.find_by_name(hosts); });
  // Looking up addresses takes time, so only those of the nodes that no name fitted are.
  const std::vector<std::string> rest(unmet.begin(), unmet.end());
  NodeNames remaining(rest, site);
  match([&](std::span<const std::string_view> hosts) {
    return all.is_other_node(hosts) ? nullptr : remaining.find(hosts);
  });
  return found;
}

bool Metrics::is_foreign(const Series& series) {
  return whose_series(series.label(settings.series.cluster_label), cluster, settings.series, site) ==
         Whose::foreign;
}

Selector Metrics::up_selector(DeviceKind kind, const Window& window) {
  std::vector<std::string> metrics;
  for (const Candidate& candidate : candidates(kind, window)) metrics.push_back(candidate.metric);
  Selector selector = any_target();
  if (metrics.empty()) return selector;
  const auto jobs = api.label_values("job", {metric_matcher(metrics)}, with_idle_time(window));
  if (!jobs.empty()) selector.push_back({"job", any_of(jobs)});
  return selector;
}

Targets Metrics::targets(DeviceKind kind, std::span<const std::string> nodes, const Window& window) {
  std::vector<Series> series = api.evaluate(
      fmt::format("max by (instance,{}) (max_over_time({}[{}ms]))", settings.series.cluster_label,
                  to_promql(up_selector(kind, window)), std::max(window.length(), 1ms).count()),
      window.until);
  Targets targets;
  targets.any = !series.empty() || !groups(any_target(), {}, window).empty();
  std::erase_if(series, [&](const Series& each) { return each.samples.empty() || is_foreign(each); });
  const std::vector<std::string> names = nodes_of(series, nodes);
  for (std::size_t i = 0; i < series.size(); ++i) {
    const std::string instance(series[i].label(kInstanceLabel));
    if (!names[i].empty()) {
      (series[i].samples.back().value > 0 ? targets.up : targets.down)[names[i]].push_back(instance);
    } else if (!site.has_node(std::string(short_name(host_of(instance))))) {
      targets.strangers.insert(instance);
    }
  }
  std::erase_if(targets.down, [&](const auto& entry) { return targets.up.contains(entry.first); });
  std::ranges::copy_if(nodes, std::back_inserter(targets.absent), [&](const std::string& node) {
    return !targets.up.contains(node) && !targets.down.contains(node);
  });
  return targets;
}

std::vector<Summary> summaries_of(std::span<const Run* const> runs, const Settings& settings, Site& site) {
  Source source(settings, site);
  std::vector<Summary> found;
  for (const Reduction& reduction : summarize(source, runs)) {
    if (reduction.failure) throw Error(*reduction.failure);
    found.push_back(reduction.summary.value_or(Summary()));
  }
  return found;
}

Selector job_selector(const Dialect& dialect, std::span<const std::string> metrics, const std::string& ids) {
  return dialect.owner ? owner_selector(*dialect.owner, ids) : dialect_selector(dialect, metrics, ids);
}

}  // namespace jobsum::doctor
