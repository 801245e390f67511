#pragma once
#include "jobsum/core/ports.hpp"
#include "jobsum/prometheus/api.hpp"

namespace jobsum::prometheus {

/// What gives a series' labels their meaning.
struct LabelUse {
  const std::string& cluster;
  const Dialect& dialect;
  const SeriesSettings& settings;
  Site& site;
};

/// Remote read gives a series each of the server's external labels that it lacks. Where that would move one
/// to another cluster or host, this turns to queries, which do not.
[[nodiscard]] std::vector<Series> samples_as_labelled(Api& api, const Query& query, const LabelUse& use);

}  // namespace jobsum::prometheus
