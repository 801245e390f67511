#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jobsum/core/samples.hpp"

namespace jobsum {

/// Label names, of which the first that a series has counts.
using LabelChoice = std::vector<std::string>;

/// How a quantity follows from one scrape: a sum of metrics, times a scale.
struct Formula {
  struct Term {
    std::string metric;
    double sign = 1;
    /// Counts as 0 where it is absent.
    bool optional = false;
  };

  /// The first is never optional.
  std::vector<Term> terms;
  double scale = 1;
  /// The quantity is how many series the metric has, whatever their values.
  bool counts_series = false;
};

/// A metric that says which job holds a GPU whose own series do not.
struct Ownership {
  std::string metric;
  /// Without one, the metric's value is the job id.
  std::string job_label;
  /// What the metric and the GPU's series have in common, besides the node.
  std::vector<LabelChoice> join;
};

/// How one exporter names what jobsum needs. docs/dialects.md describes each field.
struct Dialect {
  std::string name;
  DeviceKind kind = DeviceKind::cgroup;
  std::string job_label;
  /// A regular expression for what stands before the id in that label.
  std::string job_prefix;
  /// Where that label names the node, as the text around "{}".
  std::string node_in_job_label;
  std::optional<Ownership> owner;
  /// Regular expressions that labels must match.
  std::map<std::string, std::string> match;
  /// Tried before `instance`.
  LabelChoice host_labels;
  /// Series that differ only in this label are added up.
  std::string sum_over;
  LabelChoice gpu_labels;
  LabelChoice slice_labels;
  /// Values of the slice label that stand for the GPU itself.
  std::vector<std::string> whole_gpu_values;
  LabelChoice uuid_labels;
  LabelChoice model_labels;
  /// For each quantity, the first formula that has samples counts.
  ByQuantity<std::vector<Formula>> formulas;
  /// If given, it replaces the utilization formulas for a MIG slice.
  std::vector<Formula> slice_utilization;

  /// All that the formulas name, sorted.
  [[nodiscard]] std::vector<std::string> metrics() const;
};

}  // namespace jobsum
