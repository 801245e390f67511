#include "stream.hpp"

#include <algorithm>
#include <map>

namespace jobsum::prometheus {
namespace {

using Members = std::vector<const Series*>;

struct Range {
  double least;
  double most;

  [[nodiscard]] bool holds(double value) const { return value >= least && value <= most; }
};

/// Exporters write "unknown" and "unlimited" as 0, -1 or a huge number. In the order of Quantity.
constexpr ByQuantity<Range> kPossible{{{{1, 0x1p50},
                                        {0, 0x1p50},
                                        {0, 1e12},
                                        {1e-3, 1e6},
                                        {0, 100},
                                        {0, 100},
                                        {1e-3, 2e4},
                                        {1e-3, 1e13},
                                        {1, 0x1p50},
                                        {0, 1e9}}}};

/// Adds up counters of the parts of one whole. A part that misses a scrape keeps its last value.
Samples add_up(const Members& parts, bool count_only) {
  Samples sum;
  for (const Series* part : parts) {
    Samples joined;
    std::ranges::set_union(sum, part->samples, std::back_inserter(joined), {}, &Sample::time, &Sample::time);
    sum = std::move(joined);
  }
  for (Sample& sample : sum) sample.value = 0;
  for (const Series* part : parts) {
    auto next = part->samples.begin();
    double last = 0;
    for (Sample& sample : sum) {
      const bool present = next != part->samples.end() && next->time == sample.time;
      if (present) last = next++->value;
      sample.value += count_only ? static_cast<double>(present) : last;
    }
  }
  return sum;
}

Samples term_samples(const Members& members, const Formula& formula, const Formula::Term& term,
                     const Range& range) {
  Members parts;
  std::ranges::copy_if(members, std::back_inserter(parts),
                       [&](const Series* series) { return series->label(kMetricLabel) == term.metric; });
  Samples samples = parts.size() == 1 && !formula.counts_series ? parts.front()->samples
                                                                : add_up(parts, formula.counts_series);
  for (Sample& sample : samples) sample.value *= formula.scale;
  std::erase_if(samples, [&](const Sample& sample) { return !Range{0, range.most}.holds(sample.value); });
  return samples;
}

Samples evaluate(const Members& members, const Formula& formula, const Range& range) {
  constexpr double kDropped = -0x1p60;
  Samples result = term_samples(members, formula, formula.terms.front(), range);
  for (const Formula::Term& term : std::span(formula.terms).subspan(1)) {
    const Samples operand = term_samples(members, formula, term, range);
    // A sum that lacks an optional term is a lower bound, but a difference that lacks one is too high.
    const bool may_lack = term.optional && (term.sign > 0 || operand.empty());
    auto next = operand.begin();
    for (Sample& sample : result) {
      while (next != operand.end() && next->time < sample.time) ++next;
      if (next != operand.end() && next->time == sample.time) {
        sample.value += term.sign * next->value;
      } else if (!may_lack) {
        sample.value = kDropped;
      }
    }
  }
  std::erase_if(result, [&](const Sample& sample) { return !range.holds(sample.value); });
  return result;
}

Samples first_with_samples(const Members& members, const std::vector<Formula>& formulas, const Range& range) {
  for (const Formula& formula : formulas) {
    if (Samples samples = evaluate(members, formula, range); !samples.empty()) return samples;
  }
  return {};
}

/// Returns whether the GPU is a slice of one.
bool name_gpu(const Dialect& dialect, Stream& stream) {
  constexpr std::size_t kUuidEnding = 8;
  const Series& series = *stream.example;
  const std::string_view uuid = series.first_label(dialect.uuid_labels);
  std::string_view slice = series.first_label(dialect.slice_labels);
  if (std::ranges::count(dialect.whole_gpu_values, slice) > 0) slice = {};
  stream.gpu_id = series.first_label(dialect.gpu_labels);
  if (stream.gpu_id.empty()) stream.gpu_id = uuid.empty() ? "0" : uuid;
  const bool mig = uuid.starts_with("MIG-");
  if (slice.empty() && mig && uuid != stream.gpu_id)
    slice = uuid.substr(uuid.size() - std::min(uuid.size() - 4, kUuidEnding));
  if (!slice.empty()) {
    stream.parent_gpu_id = stream.gpu_id;
    stream.gpu_id.append(1, '.').append(slice);
  }
  return mig || !slice.empty();
}

Stream to_stream(const Dialect& dialect, const std::string& key, const Members& members) {
  Stream stream{members.front(), key, {}, {}, {}};
  const bool slice = dialect.kind == DeviceKind::gpu && name_gpu(dialect, stream);
  for (std::size_t i = 0; i < kQuantities; ++i) {
    const auto quantity = static_cast<Quantity>(i);
    // Each slice repeats the whole card's power.
    if (slice && (quantity == Quantity::power || quantity == Quantity::energy)) continue;
    const bool special = slice && quantity == Quantity::utilization && !dialect.slice_utilization.empty();
    stream.samples.at(i) = first_with_samples(
        members, special ? dialect.slice_utilization : dialect.formulas.at(i), kPossible.at(i));
  }
  return stream;
}

}  // namespace

std::vector<Stream> to_streams(const Dialect& dialect, const std::vector<Series>& series) {
  std::map<std::string, Members> groups;
  std::string key;
  for (const Series& each : series) {
    key.clear();
    for (const Label& label : each.labels) {
      if (label.name != kMetricLabel && label.name != dialect.sum_over)
        key.append(label.name).append(1, '\0').append(label.value).append(1, '\0');
    }
    groups[key].push_back(&each);
  }
  std::vector<Stream> streams;
  streams.reserve(groups.size());
  for (const auto& [labels, members] : groups) streams.push_back(to_stream(dialect, labels, members));
  return streams;
}

}  // namespace jobsum::prometheus
