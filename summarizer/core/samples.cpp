#include "jobsum/core/samples.hpp"

#include <algorithm>

namespace jobsum {

const Samples& DeviceSamples::leading_samples() const {
  const Samples& activity =
      samples.of(kind == DeviceKind::gpu ? Quantity::utilization : Quantity::cpu_seconds);
  return activity.empty() ? samples.of(Quantity::memory_used) : activity;
}

std::span<const Sample> clip(std::span<const Sample> samples, const Window& window) {
  const auto first = std::ranges::upper_bound(samples, window.after, {}, &Sample::time);
  return {first, std::ranges::upper_bound(first, samples.end(), window.until, {}, &Sample::time)};
}

const Sample* nearest(std::span<const Sample> samples, Instant time, Milliseconds reach) {
  const auto close = clip(samples, {time - reach - 1ms, time + reach});
  const auto distance = [&](const Sample& sample) { return std::chrono::abs(sample.time - time); };
  return close.empty() ? nullptr : &*std::ranges::min_element(close, {}, distance);
}

std::optional<Milliseconds> measure_interval(std::span<const Sample> samples) {
  if (samples.size() < 2) return std::nullopt;
  // An even spread of steps gives the same median as all of them.
  const std::size_t stride = samples.size() / 64 + 1;
  std::vector<Milliseconds> steps;
  for (std::size_t i = 1; i < samples.size(); i += stride)
    steps.push_back(samples[i].time - samples[i - 1].time);
  const auto median = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, median);
  return std::max(*median, 1ms);
}

double covered_share(std::span<const Sample> samples, const Window& window, Milliseconds interval) {
  if (samples.empty() || window.length() <= 0ms) return 0;
  Milliseconds unseen{};
  for (const Milliseconds edge : {samples.front().time - window.after, window.until - samples.back().time}) {
    if (is_gap(edge, interval)) unseen += edge - interval / 2;
  }
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const Milliseconds beyond_one_step = samples[i].time - samples[i - 1].time - interval;
    if (is_gap(beyond_one_step, interval)) unseen += beyond_one_step;
  }
  return 1 - to_seconds(unseen) / to_seconds(window.length());
}

}  // namespace jobsum
