#pragma once
#include <initializer_list>
#include <map>
#include <optional>
#include <vector>

#include "jobsum/exporter/snapshot.hpp"

namespace jobsum::exporter {

/// One cluster's samples. Values with the same metric and labels are summed, so no series occurs twice.
class Totals {
 public:
  struct Term {
    Metric metric;
    /// An unknown value adds nothing, and a sum of nothing has no series.
    std::optional<double> value;
  };

  void add(const Labels& labels, std::initializer_list<Term> terms);
  void write(Snapshot& snapshot, const Label& cluster) const;

 private:
  std::map<Labels, std::vector<Term>> sums_;
};

}  // namespace jobsum::exporter
