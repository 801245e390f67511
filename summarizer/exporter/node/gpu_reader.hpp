#pragma once
#include "gpu_profiler.hpp"

namespace jobsum::exporter::node {

/// Asks an initialized library about each card. A call that fails costs only its own value.
class GpuReader {
 public:
  /// The library must outlive it.
  GpuReader(const nvml::Library& library, bool profile) : library_(library), profile_(profile) {}

  /// Each card, followed by its MIG slices.
  [[nodiscard]] std::vector<Gpu> read(unsigned cards);

 private:
  void read_card(nvml::Device device, Gpu card, std::vector<Gpu>& all);
  [[nodiscard]] std::vector<Gpu> read_slices(nvml::Device device, Gpu& card);
  /// What a slice has in common with its card.
  void read_sensors(nvml::Device device, Gpu& card) const;
  void read_counters(nvml::Device device, Gpu& card) const;
  /// What a slice has of its own.
  void read_device(nvml::Device device, Gpu& gpu) const;

  const nvml::Library& library_;
  bool profile_;
  GpuProfiler profiler_{library_};
};

}  // namespace jobsum::exporter::node
