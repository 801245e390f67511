#pragma once
#include <algorithm>
#include <cmath>
#include <variant>

#include "jobsum/core/run.hpp"
#include "trace.hpp"

namespace jobsum {

/// What remains of a device's samples.
struct DeviceFigures {
  std::variant<Node, Gpu> figures;
  /// The share of the run that is accounted for. For a cgroup, that includes when it was seen not to exist.
  double coverage = 0;
  /// The share of the run that has samples.
  double sampled = 0;
  Trace activity{};
  Trace memory{};
};

[[nodiscard]] DeviceFigures reduce_cgroup(const Run& run, const DeviceSamples& device);
[[nodiscard]] DeviceFigures reduce_gpu(const Run& run, const DeviceSamples& device);

[[nodiscard]] inline Figure peak(const Samples& samples) {
  if (samples.empty()) return std::nullopt;
  return std::ceil(std::ranges::max(samples, {}, &Sample::value).value);
}

/// A counter that fell has started again from zero.
[[nodiscard]] inline double increase(const Sample& from, const Sample& to) {
  return to.value >= from.value ? to.value - from.value : to.value;
}

/// Rounded down, so that only the whole run reads as 1.
[[nodiscard]] inline double rounded_coverage(double share) {
  return share >= 1 ? 1 : std::floor(share * 1000) / 1000;
}

/// As a device's figures state it: not at all if it is complete.
[[nodiscard]] inline Figure stated_coverage(double share) {
  return share < 1 ? Figure(rounded_coverage(share)) : std::nullopt;
}

}  // namespace jobsum
