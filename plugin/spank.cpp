// Runs as root in slurmd's epilog, which holds the job in COMPLETING and drains the node if it crashes.
extern "C" {  // The header declares the hooks outside its own such block.
#include <slurm/spank.h>
}

#include <array>
#include <ctime>

#include "jobsum/core/state_folder.hpp"
#include "launch.hpp"

namespace jobsum::plugin {
namespace {

/// slurmd sets the epilog's variables; none comes from the job's user.
std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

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

std::string config_file(int argc, char** argv) {
  constexpr std::string_view kKey = "config=";
  std::string file;
  for (int i = 0; i < argc; ++i) {
    if (std::string_view(argv[i]).starts_with(kKey)) {
      file = argv[i] + kKey.size();
    } else {
      slurm_error("jobsum: ignoring \"%s\" in plugstack.conf; the only argument is config=FILE", argv[i]);
    }
  }
  return file;
}

void hand_over(spank_t spank, int argc, char** argv) {
  const std::string node = variable("SLURMD_NODENAME");
  uint32_t job_id = 0;
  if (spank_get_item(spank, S_JOB_ID, &job_id) != ESPANK_SUCCESS)
    throw Error("Slurm did not say which job ended");
  if (!is_first_node(node)) return;
  const StateFolder folder(spool_folder(node) + "/jobsum");
  const Descriptor marker = folder.create(std::to_string(job_id) + "." + std::to_string(std::time(nullptr)));
  if (!folder.try_lock()) return;  // The worker that holds it will see the marker.
  folder.unlock();
  launch(
      {{"--marked-on", node, "--state-dir", folder.path()}, config_file(argc, argv), variable("SLURM_CONF")});
}

}  // namespace
}  // namespace jobsum::plugin

// SPANK_PLUGIN declares these const, which in C++ hides them from Slurm.
// NOLINTBEGIN(modernize-avoid-c-arrays)
extern "C" const char plugin_name[] = "jobsum";
extern "C" const char plugin_type[] = "spank";
extern "C" const unsigned int plugin_version = SLURM_VERSION_NUMBER;
extern "C" const unsigned int spank_plugin_version = 1;
// NOLINTEND(modernize-avoid-c-arrays)

extern "C" int slurm_spank_job_epilog(spank_t spank, int argc, char** argv) {
  try {
    jobsum::plugin::hand_over(spank, argc, argv);
  } catch (const std::exception& error) {
    slurm_error("jobsum: %s", error.what());
  }
  return ESPANK_SUCCESS;
}
