#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "jobsum/core/time.hpp"

namespace jobsum {

struct Sample {
  Instant time;
  double value = 0;

  bool operator==(const Sample&) const = default;
};

/// Oldest first.
using Samples = std::vector<Sample>;

/// A job's cgroup on one node, or one GPU.
enum class DeviceKind : std::uint8_t { cgroup, gpu };

/// In bytes, seconds, percent, watts and joules.
enum class Quantity : std::uint8_t {
  memory_total,
  memory_used,
  cpu_seconds,
  cpus,
  utilization,
  sm_activity,
  power,
  energy,
  memory_peak,
  oom_kills,
};
inline constexpr std::size_t kQuantities = 10;

template <typename Value>
struct ByQuantity : std::array<Value, kQuantities> {
  [[nodiscard]] Value& of(Quantity quantity) { return (*this)[static_cast<std::size_t>(quantity)]; }
  [[nodiscard]] const Value& of(Quantity quantity) const {
    return (*this)[static_cast<std::size_t>(quantity)];
  }
};

/// All that one exporter saw of one device within one run. Impossible values are already dropped.
struct DeviceSamples {
  DeviceKind kind = DeviceKind::cgroup;
  /// The exporter's place in the order of preference.
  std::size_t rank = 0;
  /// Slurm's name for the node or, if `on_listed_node` is false, the host's own.
  std::string node;
  bool on_listed_node = true;
  /// The host by which the server knows the exporter.
  std::string scraped_host;
  std::string gpu_id;
  std::string model;
  Milliseconds interval{};
  /// Capacities, the memory peak and OOM kills hold a sample only where they change.
  ByQuantity<Samples> samples;
  /// Successful scrapes of the exporter. Known only where the samples have a gap.
  Samples scrapes;

  /// The samples that say when the device was seen.
  [[nodiscard]] const Samples& leading_samples() const;
};

[[nodiscard]] std::span<const Sample> clip(std::span<const Sample> samples, const Window& window);
/// The sample closest to that time, or null if none is within reach.
[[nodiscard]] const Sample* nearest(std::span<const Sample> samples, Instant time, Milliseconds reach);
/// The usual time between samples, if there are two.
[[nodiscard]] std::optional<Milliseconds> measure_interval(std::span<const Sample> samples);
/// Whether that long a time without samples at a run's start or end is more than scrape jitter.
[[nodiscard]] inline bool is_gap(Milliseconds silence, Milliseconds interval) {
  return silence > interval * 3 / 2;
}
/// The share of the window that samples at that interval cover. One missed scrape inside it is forgiven.
[[nodiscard]] double covered_share(std::span<const Sample> samples, const Window& window,
                                   Milliseconds interval);

}  // namespace jobsum
