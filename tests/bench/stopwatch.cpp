// Passes Slurm's calls on to one of jobsum's plugins, and logs how long each job's hook took inside the
// daemon.
#include <dlfcn.h>
#include <slurm/slurm.h>
extern "C" {
#include <slurm/spank.h>
}

#include <chrono>

namespace {

template <typename... Arguments>
int forward(const char* name, bool timed, Arguments... arguments) {
  static void* const kPlugin = dlopen(REAL_PLUGIN, RTLD_LAZY | RTLD_LOCAL);
  const auto hook = reinterpret_cast<int (*)(Arguments...)>(dlsym(kPlugin, name));
  const auto began = std::chrono::steady_clock::now();
  const int result = hook(arguments...);
  const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - began;
  // As an error, because slurmd passes on nothing less from an epilog.
  if (timed) slurm_error("stopwatch: %ld ns", static_cast<long>(taken.count()));
  return result;
}

}  // namespace

// NOLINTBEGIN(modernize-avoid-c-arrays)
extern "C" const char plugin_name[] = "jobsum";
extern "C" const char plugin_type[] = PLUGIN_TYPE;
extern "C" const unsigned int plugin_version = SLURM_VERSION_NUMBER;
extern "C" const unsigned int spank_plugin_version = 1;
// NOLINTEND(modernize-avoid-c-arrays)

extern "C" {
int slurm_spank_job_epilog(spank_t spank, int argc, char** argv) {
  return forward(__func__, true, spank, argc, argv);
}
int jobcomp_p_set_location(char* location) { return forward(__func__, false, location); }
int jobcomp_p_log_record(void* job) { return forward(__func__, true, job); }
int jobcomp_p_record_job_end(void* job, uint32_t event) { return forward(__func__, true, job, event); }
int jobcomp_p_record_job_start(void* /*job*/, uint32_t /*event*/) { return SLURM_SUCCESS; }
void* jobcomp_p_get_jobs(void* /*condition*/) { return nullptr; }
}
