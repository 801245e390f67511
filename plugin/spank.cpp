// Runs as root in slurmd's prolog and epilog, which hold the job up and drain the node if they crash.
extern "C" {  // The header declares the hooks outside its own such block.
#include <slurm/spank.h>
}

#include <array>
#include <ctime>

#include "gpu_files.hpp"
#include "jobsum/core/state_folder.hpp"
#include "launch.hpp"

namespace jobsum::plugin {
namespace {

/// slurmd sets these variables. Those that come from the job's user all start with SPANK_.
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

/// The words of its line in plugstack.conf.
struct Arguments {
  std::string config_file;
  /// Empty to write no ownership files.
  std::string gpu_folder{kGpuOwnershipFolder};
  bool worker = true;

  Arguments(int argc, char** argv) {
    for (int i = 0; i < argc; ++i) {
      const std::string_view word = argv[i];
      const std::string_view value = word.substr(word.find('=') + 1);
      if (word.starts_with("config=")) {
        config_file = value;
      } else if (word.starts_with("gpustat=/") || word == "gpustat=off") {
        gpu_folder = value == "off" ? "" : value;
      } else if (word == "worker=off") {
        worker = false;
      } else {
        slurm_error(
            "jobsum: ignoring \"%s\" in plugstack.conf; it takes config=FILE, gpustat=/DIR, gpustat=off and "
            "worker=off",
            argv[i]);
      }
    }
  }
};

std::uint32_t job_item(spank_t spank, spank_item_t item) {
  std::uint32_t value = 0;
  if (spank_get_item(spank, item, &value) != ESPANK_SUCCESS)
    throw Error("Slurm did not say which job this is");
  return value;
}

/// Here these count all of the node's GPUs. Only the first has the UUIDs of MIG slices, but gres.conf can
/// unset it.
std::string gpus_of_job(const Arguments& arguments) {
  if (arguments.gpu_folder.empty()) return {};
  const std::string visible = variable("CUDA_VISIBLE_DEVICES");
  return visible.empty() ? variable("SLURM_JOB_GPUS") : visible;
}

void claim(spank_t spank, const Arguments& arguments) {
  claim_gpus(arguments.gpu_folder, gpus_of_job(arguments),
             {job_item(spank, S_JOB_ID), job_item(spank, S_JOB_UID)});
}

void release(spank_t spank, const Arguments& arguments) {
  release_gpus(arguments.gpu_folder, gpus_of_job(arguments), job_item(spank, S_JOB_ID));
}

void hand_over(spank_t spank, const Arguments& arguments) {
  const std::string node = variable("SLURMD_NODENAME");
  const std::uint32_t job_id = job_item(spank, S_JOB_ID);
  if (!arguments.worker || !is_first_node(node)) return;
  const StateFolder folder(spool_folder(node) + "/jobsum");
  const Descriptor marker = folder.create(std::to_string(job_id) + "." + std::to_string(std::time(nullptr)));
  if (!folder.try_lock()) return;  // The worker that holds it will see the marker.
  folder.unlock();
  launch(
      {{"--marked-on", node, "--state-dir", folder.path()}, arguments.config_file, variable("SLURM_CONF")});
}

/// One that fails does not keep the next from running, and Slurm always hears of success.
int run_all(std::initializer_list<void (*)(spank_t, const Arguments&)> actions, spank_t spank, int argc,
            char** argv) {
  std::optional<Arguments> arguments;
  for (const auto action : actions) {
    try {
      if (!arguments) arguments.emplace(argc, argv);
      action(spank, *arguments);
    } catch (const std::exception& error) {
      slurm_error("jobsum: %s", error.what());
    }
  }
  return ESPANK_SUCCESS;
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

extern "C" int slurm_spank_job_prolog(spank_t spank, int argc, char** argv) {
  return jobsum::plugin::run_all({jobsum::plugin::claim}, spank, argc, argv);
}

extern "C" int slurm_spank_job_epilog(spank_t spank, int argc, char** argv) {
  return jobsum::plugin::run_all({jobsum::plugin::release, jobsum::plugin::hand_over}, spank, argc, argv);
}
