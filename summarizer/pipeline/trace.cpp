#include "trace.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jobsum {

void TraceBuilder::add(const Window& span, double value) {
  const auto position = [&](Instant time) {
    const double share =
        static_cast<double>((time - run_.after).count()) / static_cast<double>(run_.length().count());
    return std::clamp(share, 0.0, 1.0) * kBuckets;
  };
  if (run_.length() <= 0ms) return;
  const double end = position(span.until);
  for (double from = position(span.after); from < end;) {
    const auto bucket = static_cast<std::size_t>(from);
    const double to = std::min(end, static_cast<double>(bucket + 1));
    values_[bucket] =
        folding_ == Folding::peak ? std::max(values_[bucket], value) : values_[bucket] + value * (to - from);
    weights_[bucket] += to - from;
    from = to;
  }
}

void TraceBuilder::add(std::span<const Sample> samples, Milliseconds interval) {
  const auto toward_edge = [&](Milliseconds silence) {
    return is_gap(silence, interval) ? interval / 2 : silence;
  };
  const auto toward_neighbour = [&](Milliseconds step) {
    return (is_gap(step - interval, interval) ? interval : step + 1ms) / 2;
  };
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Instant time = samples[i].time;
    const Milliseconds before =
        i == 0 ? toward_edge(time - run_.after) : toward_neighbour(time - samples[i - 1].time);
    const Milliseconds after = i + 1 == samples.size() ? toward_edge(run_.until - time)
                                                       : toward_neighbour(samples[i + 1].time - time);
    add({time - before, time + after}, samples[i].value);
  }
}

Trace TraceBuilder::finish(Figure capacity) const {
  Trace trace{{}, static_cast<float>(capacity.value_or(0))};
  for (std::size_t i = 0; i < kBuckets; ++i) {
    const double value = folding_ == Folding::peak ? values_[i] : values_[i] / weights_[i];
    trace.used[i] = weights_[i] > 0 ? static_cast<float>(value) : std::numeric_limits<float>::quiet_NaN();
  }
  return trace;
}

std::vector<Figure> combine(std::span<const Trace* const> traces, std::size_t buckets, Folding folding) {
  std::array<double, kBuckets> used{};
  std::array<double, kBuckets> capacity{};
  for (const Trace* trace : traces) {
    for (std::size_t i = 0; i < kBuckets; ++i) {
      if (std::isnan(trace->used[i]) || trace->capacity <= 0) continue;
      used[i] += trace->used[i];
      capacity[i] += trace->capacity;
    }
  }
  std::vector<Figure> percents(buckets);
  const std::size_t width = kBuckets / buckets;
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    double sum = 0;
    double peak = 0;
    int known = 0;
    for (std::size_t i = bucket * width; i < (bucket + 1) * width; ++i) {
      const Figure share = percent(used[i], capacity[i]);
      sum += share.value_or(0);
      peak = std::max(peak, share.value_or(0));
      known += static_cast<int>(share.has_value());
    }
    // Some use, however little, is not none.
    if (known > 0)
      percents[bucket] =
          std::clamp(std::round(folding == Folding::peak ? peak : sum / known), peak > 0 ? 1.0 : 0.0, 100.0);
  }
  if (std::ranges::none_of(percents, [](Figure value) { return value.has_value(); })) percents.clear();
  return percents;
}

}  // namespace jobsum
