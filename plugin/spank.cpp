// On a job's first node, leaves a marker for the job and sees that a worker runs.
#include <array>
#include <ctime>

#include "jobsum/core/state_folder.hpp"
#include "launch.hpp"
#include "spank_hook.hpp"

namespace jobsum::plugin {
namespace {

bool is_first_node(const std::string& node) {
  auto* hosts = slurm_hostlist_create(variable("SLURM_NODELIST").c_str());
  char* first = hosts != nullptr ? slurm_hostlist_shift(hosts) : nullptr;
  // If Slurm does not say, it is better that every node tries than none.
  const bool elected = first == nullptr || node == first;
  std::free(first);
  if (hosts != nullptr) slurm_hostlist_destroy(hosts);
  return elected;
}

std::string spool_folder(const std::string& node) {
  if (slurm_conf.slurmd_spooldir == nullptr) throw Error("SlurmdSpoolDir is not known in the epilog");
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string long_name = host.data();
  std::string path = slurm_conf.slurmd_spooldir;
  for (const auto& [pattern, value] :
       {std::pair("%n", node), std::pair("%h", long_name.substr(0, long_name.find('.')))}) {
    if (const std::size_t at = path.find(pattern); at != std::string::npos) path.replace(at, 2, value);
  }
  return path;
}

/// Workers remove them after an hour, unless none can start.
void remove_abandoned_markers(const std::filesystem::path& folder) {
  using namespace std::chrono_literals;
  const auto oldest = std::filesystem::file_time_type::clock::now() - 2h;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const bool marker =
        entry.path().filename().string().find_first_not_of("0123456789.") == std::string::npos;
    if (marker && entry.last_write_time() < oldest) std::filesystem::remove(entry);
  }
}

void hand_over(spank_t spank, Arguments arguments) {
  const std::string node = variable("SLURMD_NODENAME");
  const std::uint32_t job_id = job_item(spank, S_JOB_ID);
  if (!is_first_node(node)) return;
  const StateFolder folder(spool_folder(node) + "/jobsum");
  const Descriptor marker = folder.create(std::to_string(job_id) + "." + std::to_string(std::time(nullptr)));
  if (!folder.try_lock()) return;  // The worker that holds it will see the marker.
  remove_abandoned_markers(folder.path());
  folder.unlock();
  launch({{"--marked-on", node, "--state-dir", folder.path()},
          argument(arguments, "config="),
          variable("SLURM_CONF")});
}

}  // namespace
}  // namespace jobsum::plugin

// It has no prolog, for which slurmd would start one more process for each job.
extern "C" int slurm_spank_job_epilog(spank_t spank, int argc, char** argv) {
  return jobsum::plugin::run_hook(jobsum::plugin::hand_over, spank, argc, argv);
}
