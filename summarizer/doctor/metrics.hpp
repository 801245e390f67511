#pragma once
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "jobsum/core/summary.hpp"
#include "jobsum/prometheus/api.hpp"
#include "jobsum/slurm/accounting.hpp"

namespace jobsum::doctor {

[[nodiscard]] inline Window last(Milliseconds length) { return {current_time() - length, current_time()}; }

/// A dialect, and one of its metrics that the server has.
struct Candidate {
  const Dialect* dialect;
  std::string metric;
};

/// The scrape targets of some nodes.
struct Targets {
  /// Nodes with a target that answered, and their instances.
  std::map<std::string, std::vector<std::string>> up;
  /// Nodes whose targets never answered, and their instances.
  std::map<std::string, std::vector<std::string>> down;
  std::vector<std::string> absent;
  /// Instances that are none of the cluster's nodes.
  std::set<std::string> strangers;
  /// Whether anything at all was scraped.
  bool any = false;
};

/// Questions to Prometheus whose number does not grow with the cluster.
class Metrics {
 public:
  Metrics(const Settings& configured, const std::string& cluster_name);

  /// The dialects of that kind of which the server has a metric, whatever its labels.
  [[nodiscard]] std::vector<Candidate> candidates(DeviceKind kind, const Window& window);
  [[nodiscard]] const std::set<std::string>& metric_names(const Window& window);
  /// The distinct values of those labels among the series that have a sample within the window.
  [[nodiscard]] std::vector<prometheus::Series> groups(const prometheus::Selector& selector,
                                                       const std::set<std::string>& labels,
                                                       const Window& window);
  /// The labels that say whose a dialect's series is, and where.
  [[nodiscard]] std::set<std::string> place_labels(const Dialect& dialect) const;
  /// For each series, which of the nodes it is on, or an empty name.
  [[nodiscard]] std::vector<std::string> nodes_of(std::span<const prometheus::Series> series,
                                                  std::span<const std::string> nodes,
                                                  const LabelChoice& host_labels = {});
  [[nodiscard]] bool is_foreign(const prometheus::Series& series);
  /// Where it is known which scrape jobs serve that kind of exporter, only their targets count.
  [[nodiscard]] Targets targets(DeviceKind kind, std::span<const std::string> nodes, const Window& window);
  [[nodiscard]] prometheus::Selector up_selector(DeviceKind kind, const Window& window);

  Settings settings;
  std::string cluster;
  prometheus::Api api;
  slurm::SlurmSite site;

 private:
  std::optional<Window> names_window_;
  std::set<std::string> names_;
};

/// Empty for a run without samples. Throws Error if one cannot be summarized.
[[nodiscard]] std::vector<Summary> summaries_of(std::span<const Run* const> runs, const Settings& settings,
                                                Site& site);

/// The series that name those jobs: the dialect's owner metric if it has one, and otherwise those metrics.
[[nodiscard]] prometheus::Selector job_selector(const Dialect& dialect, std::span<const std::string> metrics,
                                                const std::string& ids);

}  // namespace jobsum::doctor
