#pragma once
#include "gpu_driver.hpp"
#include "jobsum/core/gpu_ownership.hpp"

namespace jobsum::exporter::node {

/// Gives the GPUs the names and labels of Princeton's NVIDIA exporter. A GPU that several jobs use has its
/// series once for each.
void add_gpu_metrics(const GpuSurvey& survey, const std::vector<std::vector<GpuClaim>>& owners,
                     Snapshot& snapshot);

}  // namespace jobsum::exporter::node
