#include "gpu_profiler.hpp"

#include <algorithm>

namespace jobsum::exporter::node {
namespace {

struct ProfileMetric {
  unsigned id;
  Metric metric;
  /// NVML gives percent and MiB/s.
  double divisor = 100;
};

constexpr double kToBytes = 0x1p-20;

constexpr std::array<ProfileMetric, 13> kProfileMetrics{{
    {1, {"nvidia_gpu_graphics_util_percent", "Share of time that any engine was active, 0 to 1."}},
    {2, {"nvidia_gpu_sm_util_percent", "Share of multiprocessors that were busy, 0 to 1."}},
    {3, {"nvidia_gpu_sm_occupancy_percent", "Share of possible warps that were resident, 0 to 1."}},
    {4, {"nvidia_gpu_integer_util", "Share of time in integer operations, 0 to 1."}},
    {5, {"nvidia_gpu_any_tensor_util_percent", "Share of time in tensor operations, 0 to 1."}},
    {10, {"nvidia_gpu_dram_bw_util_percent", "Share of memory bandwidth in use, 0 to 1."}},
    {11, {"nvidia_gpu_fp64_util_percent", "Share of time in 64-bit floating point, 0 to 1."}},
    {12, {"nvidia_gpu_fp32_util_percent", "Share of time in 32-bit floating point, 0 to 1."}},
    {13, {"nvidia_gpu_fp16_util_percent", "Share of time in 16-bit floating point, 0 to 1."}},
    {20, {"nvidia_gpu_pcie_tx_per_sec", "Bytes a second sent over PCIe."}, kToBytes},
    {21, {"nvidia_gpu_pcie_rx_per_sec", "Bytes a second received over PCIe."}, kToBytes},
    {60, {"nvidia_gpu_nvlink_total_rx_per_sec", "Bytes a second received over NVLink."}, kToBytes},
    {61, {"nvidia_gpu_nvlink_total_tx_per_sec", "Bytes a second sent over NVLink."}, kToBytes},
}};

}  // namespace

GpuProfiler::OwnedSample GpuProfiler::take_sample(nvml::Device card, std::optional<unsigned> instance,
                                                  Gpu& gpu) const {
  nvml::GpmSupport support;
  nvml::GpmSample buffer = nullptr;
  if (!gpu.check(library_.gpm_support(card, &support)) || support.supported == 0 ||
      !gpu.check(library_.gpm_allocate(&buffer))) {
    return nullptr;
  }
  OwnedSample sample(buffer, library_.gpm_free);
  if (!gpu.check(instance ? library_.gpm_mig_sample(card, *instance, buffer)
                          : library_.gpm_sample(card, buffer)))
    return nullptr;
  return sample;
}

GpuValues GpuProfiler::compare(nvml::GpmSample earlier, nvml::GpmSample later, Gpu& gpu) const {
  nvml::GpmQuery query;
  query.earlier = earlier;
  query.later = later;
  for (const ProfileMetric& wanted : kProfileMetrics) query.metrics.at(query.count++).id = wanted.id;
  GpuValues values;
  if (!gpu.check(library_.gpm_metrics(&query))) return values;
  for (std::size_t i = 0; i < kProfileMetrics.size(); ++i) {
    const nvml::GpmMetric& answer = query.metrics.at(i);
    if (answer.status == nvml::kSuccess)
      values.push_back({kProfileMetrics.at(i).metric, answer.value / kProfileMetrics.at(i).divisor});
  }
  return values;
}

void GpuProfiler::read(nvml::Device card, std::optional<unsigned> instance, Gpu& gpu) {
  // NVML needs over 100 ms between samples, so a second scraper close behind gets the first one's values.
  constexpr std::chrono::milliseconds kLeastSpan(250);
  const auto now = std::chrono::steady_clock::now();
  Last& last = by_key_[gpu.key()];
  if (!last.sample || now - last.time >= kLeastSpan) {
    OwnedSample sample = take_sample(card, instance, gpu);
    GpuValues values = sample && last.sample ? compare(last.sample.get(), sample.get(), gpu) : GpuValues();
    last = {std::move(sample), now, std::move(values)};
  }
  gpu.values.insert(gpu.values.end(), last.values.begin(), last.values.end());
}

void GpuProfiler::forget_all_but(const std::vector<Gpu>& gpus) {
  std::erase_if(by_key_,
                [&](const auto& entry) { return std::ranges::count(gpus, entry.first, &Gpu::key) == 0; });
}

}  // namespace jobsum::exporter::node
