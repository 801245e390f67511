#include "device_figures.hpp"

namespace jobsum {
namespace {

/// Profiling metrics show a trace of activity on a GPU that does nothing.
constexpr double kIdleBelowPercent = 1;

Figure mean(const Samples& samples) {
  if (samples.empty()) return std::nullopt;
  double sum = 0;
  for (const Sample& sample : samples) sum += sample.value;
  return sum / static_cast<double>(samples.size());
}

/// To 0.1. Other tools warn users and cancel jobs over a 0, so only no use at all gives one.
Figure mean_percent(const Samples& samples) {
  const Figure value = mean(samples);
  if (!(value > 0)) return value;
  return std::max(0.1, std::round(*value * 10) / 10);
}

Figure mean_watts(const DeviceSamples& device) {
  const Samples& counter = device.samples.of(Quantity::energy);
  if (counter.size() < 2) return mean(device.samples.of(Quantity::power));
  double joules = 0;
  for (std::size_t i = 1; i < counter.size(); ++i) joules += increase(counter[i - 1], counter[i]);
  return joules / to_seconds(counter.back().time - counter.front().time);
}

void reduce_idleness(const Samples& utilization, const Window& window, Milliseconds interval, Gpu& gpu) {
  if (utilization.empty()) return;
  const auto busy = [](const Sample& sample) { return sample.value >= kIdleBelowPercent; };
  const auto idle_count = std::ssize(utilization) - std::ranges::count_if(utilization, busy);
  gpu.idle_percent =
      std::floor(100.0 * static_cast<double>(idle_count) / static_cast<double>(utilization.size()));
  if (is_gap(window.until - utilization.back().time, interval)) return;  // Nobody saw how it ended.
  const auto idle_from = std::find_if(utilization.rbegin(), utilization.rend(), busy).base();
  if (idle_from == utilization.end()) {
    gpu.idle_at_end_seconds = 0;
  } else {
    const bool from_start =
        idle_from == utilization.begin() && !is_gap(idle_from->time - window.after, interval);
    gpu.idle_at_end_seconds =
        std::floor(to_seconds(window.until - (from_start ? window.after : idle_from->time)));
  }
}

}  // namespace

DeviceFigures reduce_gpu(const Run& run, const DeviceSamples& device) {
  const Window window = run.window();
  const Samples& utilization = device.samples.of(Quantity::utilization);
  const double seen = covered_share(device.leading_samples(), window, device.interval);
  Gpu gpu;
  gpu.model = device.model;
  gpu.total_memory_bytes = peak(device.samples.of(Quantity::memory_total));
  gpu.used_memory_bytes = peak(device.samples.of(Quantity::memory_used));
  gpu.utilization_percent = mean_percent(utilization);
  gpu.sm_activity_percent = mean_percent(device.samples.of(Quantity::sm_activity));
  reduce_idleness(utilization, window, device.interval, gpu);
  if (const Figure watts = mean_watts(device); watts > 0 && seen > 0) {
    gpu.energy_joules = std::round(*watts * seen * to_seconds(window.length()));
  }

  DeviceFigures result;
  result.coverage = result.sampled = gpu.complete() ? seen : seen / 2;
  gpu.coverage = stated_coverage(result.coverage);
  TraceBuilder activity(window, Folding::mean);
  activity.add(utilization, device.interval);
  result.activity = activity.finish(100);
  TraceBuilder memory(window, Folding::peak);
  memory.add(device.samples.of(Quantity::memory_used), device.interval);
  result.memory = memory.finish(gpu.total_memory_bytes);
  result.figures = std::move(gpu);
  return result;
}

}  // namespace jobsum
