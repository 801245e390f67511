#include "gpu_files.hpp"

#include <array>
#include <cstdio>
#include <vector>

#include "jobsum/core/state_folder.hpp"

namespace jobsum::plugin {
namespace {

constexpr mode_t kReadableFolder = 0755;
constexpr mode_t kReadableFile = 0644;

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

}  // namespace

void claim_gpus(const std::string& folder, std::string_view devices, const GpuClaim& claim) {
  const std::string text = claim.text();
  const std::string draft = ".job" + std::to_string(claim.job);
  const std::string action = "write to " + folder;
  for (const std::string& name : file_names(devices)) {
    const Descriptor files = open_own_folder(folder, kReadableFolder);
    unlinkat(files.get(), draft.c_str(), 0);
    const Descriptor file(openat(files.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0),
                          action);
    // By renaming, the exporter never sees half a file, and a link in its place is not followed.
    if (write(file.get(), text.data(), text.size()) != std::ssize(text) ||
        fchmod(file.get(), kReadableFile) != 0 ||
        renameat(files.get(), draft.c_str(), files.get(), name.c_str()) != 0) {
      const int cause = errno;
      unlinkat(files.get(), draft.c_str(), 0);
      throw Error("cannot " + action + ": " + errno_text(cause));
    }
  }
}

void release_gpus(const std::string& folder, std::string_view devices, std::uint32_t job) {
  for (const std::string& name : file_names(devices)) {
    const Descriptor files = open_own_folder(folder, kReadableFolder);
    const int number = openat(files.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (number < 0) continue;
    const Descriptor file(number, "");
    std::array<char, 64> text{};
    if (read(file.get(), text.data(), text.size() - 1) <= 0) continue;
    if (const auto claim = GpuClaim::parse(text.data()); claim && claim->job == job)
      unlinkat(files.get(), name.c_str(), 0);
  }
}

}  // namespace jobsum::plugin
