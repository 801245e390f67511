#include "external_labels.hpp"

#include <algorithm>
#include <set>

#include "jobsum/prometheus/cluster_rule.hpp"

namespace jobsum::prometheus {
namespace {

bool any_foreign(const std::vector<Series>& all, const LabelUse& use) {
  std::set<std::string_view> values;
  for (const Series& series : all) values.insert(series.label(use.settings.cluster_label));
  return std::ranges::any_of(values, [&](std::string_view value) {
    return whose_series(value, use.cluster, use.settings, use.site) == Whose::foreign;
  });
}

/// All the streamed series have the label, and yet a query finds some without it.
bool was_added(Api& api, Query query, const std::vector<Series>& all, const std::string& label) {
  if (std::ranges::any_of(all, [&](const Series& series) { return series.label(label).empty(); }))
    return false;
  query.selector.push_back({label, ""});
  return !api.queried_samples(query.selector, query.window).empty();
}

}  // namespace

std::vector<Series> samples_as_labelled(Api& api, const Query& query, const LabelUse& use) {
  std::vector<Series> series = api.samples(query.selector, query.window);
  if (series.empty() || !api.has_remote_read()) return series;
  std::vector<std::string> telling = use.dialect.host_labels;
  if (any_foreign(series, use)) telling.push_back(use.settings.cluster_label);
  if (std::ranges::none_of(telling,
                           [&](const std::string& label) { return was_added(api, query, series, label); }))
    return series;
  api.avoid_remote_read();
  return api.samples(query.selector, query.window);
}

}  // namespace jobsum::prometheus
