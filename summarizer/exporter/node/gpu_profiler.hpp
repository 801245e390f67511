#pragma once
#include <chrono>
#include <functional>
#include <map>
#include <memory>

#include "gpu.hpp"

namespace jobsum::exporter::node {

/// The profiling metrics (GPM) of Hopper and later cards. Each is a mean since the reading before.
class GpuProfiler {
 public:
  /// The library must outlive it.
  explicit GpuProfiler(const nvml::Library& library) : library_(library) {}

  /// Adds to the values of that card, or of its slice with that instance id.
  void read(nvml::Device card, std::optional<unsigned> instance, Gpu& gpu);
  void forget_all_but(const std::vector<Gpu>& gpus);

 private:
  using OwnedSample = std::unique_ptr<nvml::OpaqueSample, std::function<void(nvml::GpmSample)>>;

  struct Last {
    OwnedSample sample;
    std::chrono::steady_clock::time_point time;
    GpuValues values;
  };

  [[nodiscard]] OwnedSample take_sample(nvml::Device card, std::optional<unsigned> instance, Gpu& gpu) const;
  [[nodiscard]] GpuValues compare(nvml::GpmSample earlier, nvml::GpmSample later, Gpu& gpu) const;

  const nvml::Library& library_;
  std::map<std::string, Last> by_key_;
};

}  // namespace jobsum::exporter::node
