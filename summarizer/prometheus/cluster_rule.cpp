#include "jobsum/prometheus/cluster_rule.hpp"

#include <algorithm>

#include "jobsum/core/text.hpp"

namespace jobsum::prometheus {

Whose whose_series(std::string_view value, const std::string& cluster, const SeriesSettings& settings,
                   Site& site) {
  const auto lists_it = [&](const auto& entry) { return std::ranges::count(entry.second, value) > 0; };
  const auto configured = settings.cluster_values.find(cluster);
  const bool has_list = configured != settings.cluster_values.end();
  if (lower_case(value) == lower_case(cluster) || (has_list && lists_it(*configured))) return Whose::own;
  if (value.empty()) return Whose::unknown;
  const bool foreign = has_list || std::ranges::any_of(settings.cluster_values, lists_it) ||
                       std::ranges::count(site.clusters(), lower_case(value)) > 0;
  return foreign ? Whose::foreign : Whose::unknown;
}

}  // namespace jobsum::prometheus
