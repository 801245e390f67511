#include "jobsum/prometheus/selectors.hpp"

#include <fmt/ranges.h>

#include <set>

namespace jobsum::prometheus {

Matcher metric_matcher(std::span<const std::string> metrics) {
  return {std::string(kMetricLabel), any_of(metrics)};
}

Selector any_target() { return {{std::string(kMetricLabel), "up"}}; }

std::string id_pattern(std::span<const Run* const> runs) {
  std::set<std::string> ids;
  for (const Run* run : runs) {
    ids.insert(std::to_string(run->id));
    if (!run->sluid.empty()) ids.insert(run->sluid);
  }
  return fmt::format("{}", fmt::join(ids, "|"));
}

Selector dialect_selector(const Dialect& dialect, std::span<const std::string> metrics,
                          const std::string& ids) {
  Selector selector{metric_matcher(metrics)};
  if (!dialect.owner) {
    // Prometheus looks a plain list of values up in its index, but tries any other pattern on every value.
    selector.push_back({dialect.job_label,
                        dialect.job_prefix.empty() ? ids : fmt::format("({})({})", dialect.job_prefix, ids)});
  }
  for (const auto& [label, pattern] : dialect.match) selector.push_back({label, pattern});
  return selector;
}

Selector owner_selector(const Ownership& owner, const std::string& ids) {
  Selector selector{metric_matcher({&owner.metric, 1})};
  if (!owner.job_label.empty()) selector.push_back({owner.job_label, ids});
  return selector;
}

std::vector<std::string> key_metrics(const Dialect& dialect) {
  std::vector<std::string> metrics;
  for (const Quantity quantity : {Quantity::memory_used, Quantity::cpu_seconds, Quantity::utilization}) {
    for (const Formula& formula : dialect.formulas.of(quantity))
      metrics.push_back(formula.terms.front().metric);
  }
  return metrics;
}

Selector on_instances(Selector selector, std::span<const std::string> instances) {
  if (!instances.empty()) selector.push_back({std::string(kInstanceLabel), any_of(instances)});
  return selector;
}

}  // namespace jobsum::prometheus
