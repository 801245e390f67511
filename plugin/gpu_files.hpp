#pragma once
#include <string>
#include <string_view>

#include "jobsum/core/gpu_ownership.hpp"

namespace jobsum::plugin {

/// Writes an ownership file for each GPU in a list like CUDA_VISIBLE_DEVICES. Throws Error.
void claim_gpus(const std::string& folder, std::string_view devices, const GpuClaim& claim);
/// Removes those of the files that still name the job: on a shared GPU a later job may have taken its place.
void release_gpus(const std::string& folder, std::string_view devices, std::uint32_t job);

}  // namespace jobsum::plugin
