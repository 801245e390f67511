#include "jobsum/exporter/snapshot.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <cmath>
#include <map>

#include "jobsum/core/text.hpp"

namespace jobsum::exporter {

Label::Label(std::string_view name, std::string_view value) : name_(name), value_(printable(value)) {}

struct Snapshot::Families {
  std::vector<::prometheus::MetricFamily> list;
  std::map<std::string, std::size_t, std::less<>> position_by_name;
};

Snapshot::Snapshot() : families_(std::make_unique<Families>()) {}
Snapshot::~Snapshot() = default;

void Snapshot::add(const Metric& metric, const Labels& labels, std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return;
  auto found = families_->position_by_name.find(metric.name);
  if (found == families_->position_by_name.end()) {
    using ::prometheus::MetricType;
    found = families_->position_by_name.emplace(metric.name, families_->list.size()).first;
    const MetricType type = metric.type == Metric::Type::counter ? MetricType::Counter : MetricType::Gauge;
    families_->list.push_back({std::string(metric.name), std::string(metric.help), type, {}});
  }
  ::prometheus::ClientMetric& sample = families_->list[found->second].metric.emplace_back();
  sample.gauge.value = sample.counter.value = *value;
  sample.label.reserve(labels.size());
  for (const Label& label : labels) sample.label.push_back({std::string(label.name()), label.value()});
}

std::string Snapshot::text() const { return ::prometheus::TextSerializer().Serialize(families_->list); }

}  // namespace jobsum::exporter
