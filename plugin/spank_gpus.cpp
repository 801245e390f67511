// Tells the node's exporter which job holds each GPU.
#include <array>
#include <vector>

#include "jobsum/core/gpu_ownership.hpp"
#include "jobsum/core/replace_file.hpp"
#include "jobsum/core/state_folder.hpp"
#include "spank_hook.hpp"

namespace jobsum::plugin {
namespace {

constexpr mode_t kReadableFolder = 0755;

/// Indexes and UUIDs only, so that no name leads out of the folder.
std::vector<std::string> file_names(std::string_view devices) {
  constexpr std::string_view kAllowed = "0123456789abcdefABCDEF-GPUMI";
  std::vector<std::string> names;
  while (!devices.empty()) {
    const std::string_view name = devices.substr(0, devices.find(','));
    if (!name.empty() && name.find_first_not_of(kAllowed) == std::string_view::npos) names.emplace_back(name);
    devices.remove_prefix(std::min(devices.size(), name.size() + 1));
  }
  return names;
}

/// The job's ownership files, in a folder that it has made or checked if there are any.
std::vector<std::filesystem::path> ownership_files(Arguments arguments) {
  // Here these count all of the node's GPUs. Only the first has the UUIDs of MIG slices, but gres.conf can
  // unset it.
  const std::string visible = variable("CUDA_VISIBLE_DEVICES");
  const std::vector<std::string> names = file_names(visible.empty() ? variable("SLURM_JOB_GPUS") : visible);
  if (names.empty()) return {};
  std::filesystem::path folder = argument(arguments, "gpustat=");
  if (folder.empty()) folder = kGpuOwnershipFolder;
  if (folder.is_relative())
    throw Error("gpustat= in plugstack.conf is not a whole path", Hint{"begin it with /"});
  std::ignore = open_own_folder(folder, kReadableFolder);
  std::vector<std::filesystem::path> files;
  files.reserve(names.size());
  for (const std::string& name : names) files.push_back(folder / name);
  return files;
}

void claim(spank_t spank, Arguments arguments) {
  const GpuClaim claim{job_item(spank, S_JOB_ID), job_item(spank, S_JOB_UID)};
  for (const auto& file : ownership_files(arguments))
    replace_file(file, claim.text(), std::string(1, '.').append(std::to_string(claim.job)));
}

/// Removes the files that still name the job: on a shared GPU a later job may have taken its place.
void release(spank_t spank, Arguments arguments) {
  for (const auto& file : ownership_files(arguments)) {
    const int number = open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (number < 0) continue;
    const Descriptor owner(number, "");
    std::array<char, 64> text{};
    if (read(number, text.data(), text.size() - 1) <= 0) continue;
    if (const auto claim = GpuClaim::parse(text.data()); claim && claim->job == job_item(spank, S_JOB_ID))
      unlink(file.c_str());
  }
}

}  // namespace
}  // namespace jobsum::plugin

extern "C" int slurm_spank_job_prolog(spank_t spank, int argc, char** argv) {
  return jobsum::plugin::run_hook(jobsum::plugin::claim, spank, argc, argv);
}

extern "C" int slurm_spank_job_epilog(spank_t spank, int argc, char** argv) {
  return jobsum::plugin::run_hook(jobsum::plugin::release, spank, argc, argv);
}
