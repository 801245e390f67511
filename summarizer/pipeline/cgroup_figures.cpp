#include "device_figures.hpp"

namespace jobsum {
namespace {

/// No node has more, so a counter that rises faster has been misread.
constexpr double kMostCpus = 16'384;
/// The error of carrying the counter to the run's end must not pass for the use of one more CPU.
constexpr double kCpuSlack = 0.05;

double rate(const Sample& from, const Sample& to) {
  return increase(from, to) / to_seconds(to.time - from.time);
}

/// The readings, from the zero at the start if the cgroup began with the run.
Samples counter_points(const Run& run, const Samples& readings) {
  Samples points;
  if (!run.follows_resize) points.push_back({run.window().after, 0});
  for (const Sample& reading : readings) {
    if (!points.empty()) {
      const Sample& last = points.back();
      // Exporters give 0 when they fail to read a cgroup. A real reset shows in the next reading too.
      const bool failed_read = reading.value == 0 && last.value > 0;
      const bool too_fast =
          reading.value - last.value > kMostCpus * (1 + to_seconds(reading.time - last.time));
      if (failed_read || too_fast) continue;
    }
    points.push_back(reading);
  }
  return points;
}

/// The scrapes that succeeded and showed no such cgroup.
Samples scrapes_without_cgroup(const DeviceSamples& device) {
  Samples absences;
  std::ranges::copy_if(device.scrapes, std::back_inserter(absences), [&](const Sample& scrape) {
    return nearest(device.samples.of(Quantity::cpu_seconds), scrape.time, device.interval / 2) == nullptr &&
           nearest(device.samples.of(Quantity::memory_used), scrape.time, device.interval / 2) == nullptr;
  });
  return absences;
}

/// Sets the node's CPU seconds, and adds the rates to the trace.
void reduce_counter(const Run& run, const DeviceSamples& device, const Samples& absences, Node& node,
                    TraceBuilder& trace) {
  const Samples points = counter_points(run, device.samples.of(Quantity::cpu_seconds));
  if (points.size() < 2) return;
  double measured = 0;
  for (std::size_t i = 1; i < points.size(); ++i) {
    measured += increase(points[i - 1], points[i]);
    trace.add({points[i - 1].time, points[i].time}, rate(points[i - 1], points[i]));
  }
  const double mean_rate = measured / to_seconds(points.back().time - points.front().time);

  // Beyond the first and last readings the cgroup may have lived until the nearest scrape without it.
  const Window window = run.window();
  const auto before = clip(absences, {window.after, points.front().time});
  const auto after = clip(absences, {points.back().time, window.until});
  const Window head{before.empty() ? window.after : before.back().time, points.front().time};
  const Window tail{points.back().time, after.empty() ? window.until : after.front().time};
  double total = measured;
  for (const auto& [edge, edge_rate] : {std::pair(head, rate(points[0], points[1])),
                                        std::pair(tail, rate(points[points.size() - 2], points.back()))}) {
    if (is_gap(edge.length(), device.interval)) {
      total += mean_rate * to_seconds(edge.length());
      node.measured_cpu_seconds = std::floor(measured * 10) / 10;
    } else {
      total += edge_rate * to_seconds(std::min(edge.length(), device.interval));
      trace.add(edge, edge_rate);
    }
  }
  node.cpu_seconds = std::floor(total * 10 + 1e-6) / 10;
  for (const Sample& absence : after) trace.add({absence.time, absence.time + device.interval}, 0);
}

/// The exporter's value if it can be right, else an even share of Slurm's, raised to what was needed.
Figure capacity(const Samples& reported, Figure allocated, std::size_t nodes, Figure needed) {
  Figure believed;
  for (const Sample& sample : reported) {
    if (sample.value <= allocated.value_or(sample.value)) believed = std::max(believed, Figure(sample.value));
  }
  if (believed || !allocated) return believed;
  const double share = std::ceil(*allocated / static_cast<double>(nodes) * 100) / 100;
  return std::max(share, needed.value_or(0));
}

/// The kernel keeps both from the cgroup's birth, so after a resize only a rise belongs to this run.
void reduce_kernel_marks(const Run& run, const DeviceSamples& device, Node& node) {
  const Samples& peaks = device.samples.of(Quantity::memory_peak);
  if (!peaks.empty() && (!run.follows_resize || peak(peaks) > peaks.front().value))
    node.peak_memory_bytes = peak(peaks);
  const Samples& kills = device.samples.of(Quantity::oom_kills);
  if (kills.empty()) return;
  // Not summed across falls: two servers that read one count a moment apart would double it.
  const double count = *peak(kills) - (run.follows_resize ? std::ceil(kills.front().value) : 0);
  if (count > 0) node.oom_kills = count;
}

}  // namespace

DeviceFigures reduce_cgroup(const Run& run, const DeviceSamples& device) {
  const Window window = run.window();
  const Samples absences = scrapes_without_cgroup(device);
  Node node;
  TraceBuilder cpu(window, Folding::mean);
  reduce_counter(run, device, absences, node, cpu);
  node.used_memory_bytes = peak(device.samples.of(Quantity::memory_used));
  reduce_kernel_marks(run, device, node);

  // Slurm cuts times to whole seconds, so the run may have been a second longer.
  const double cpus_used =
      std::ceil(node.cpu_seconds.value_or(0) / to_seconds(run.elapsed() + 1s) - kCpuSlack);
  node.cpus = capacity(device.samples.of(Quantity::cpus), run.allocation.cpus, run.nodes.size(), cpus_used);
  node.total_memory_bytes = capacity(device.samples.of(Quantity::memory_total), run.allocation.memory_bytes,
                                     run.nodes.size(), node.used_memory_bytes);
  if (node.total_memory_bytes) node.total_memory_bytes = std::ceil(*node.total_memory_bytes);

  Samples sightings;
  std::ranges::merge(device.leading_samples(), absences, std::back_inserter(sightings), {}, &Sample::time,
                     &Sample::time);
  const double known = (static_cast<int>(node.cpu_seconds.has_value()) +
                        static_cast<int>(node.used_memory_bytes.has_value())) /
                       2.0;
  DeviceFigures result;
  result.sampled = known * covered_share(device.leading_samples(), window, device.interval);
  result.coverage = known * covered_share(sightings, window, device.interval);
  // A scaled figure is never complete, even if the gap is of a kind that coverage forgives.
  if (node.measured_cpu_seconds) result.coverage = std::min(result.coverage, 0.999);
  node.coverage = stated_coverage(result.coverage);

  TraceBuilder memory(window, Folding::peak);
  memory.add(device.samples.of(Quantity::memory_used), device.interval);
  for (const Sample& absence : absences) memory.add({absence.time, absence.time + device.interval}, 0);
  result.activity = cpu.finish(node.cpus);
  result.memory = memory.finish(node.total_memory_bytes);
  result.figures = std::move(node);
  return result;
}

}  // namespace jobsum
