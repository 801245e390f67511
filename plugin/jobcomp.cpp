// Runs inside slurmctld. It never reads Slurm's job record, so the public headers are enough to build it.
#include <fcntl.h>
#include <slurm/spank.h>

#include <atomic>
#include <cerrno>
#include <mutex>
#include <optional>

#include "supervisor.hpp"

namespace jobsum::plugin {
namespace {

struct Controller {
  /// Both ends stay open here, so that a ring never meets a closed pipe.
  Pipe doorbell;
  std::optional<Supervisor> supervisor;
};

std::mutex lifecycle;
/// Not a static object: its destructor must not run in a child that slurmctld forks, or at fatal().
Controller* controller = nullptr;
std::atomic<int> bell_push = -1;

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

void start(const char* location) noexcept try {
  // `sacct -c` loads this plugin too.
  if (std::string_view(program_invocation_short_name) != "slurmctld") return;
  // Slurm defaults JobCompLoc to the path of a log.
  const std::string config_file = text_of(location).ends_with(".toml") ? location : "";
  const std::lock_guard lock(lifecycle);
  if (controller == nullptr) {
    controller = new Controller;
    fcntl(controller->doorbell.input.get(), F_SETFL, O_NONBLOCK);
    bell_push = controller->doorbell.input.get();
  }
  WorkerLaunch worker{{"--doorbell", "--state-dir", text_of(slurm_conf.state_save_location) + "/jobsum"},
                      config_file,
                      text_of(slurm_conf.slurm_conf)};
  // At a reconfigure, slurmctld before 23.11 holds its write locks here.
  if (controller->supervisor) {
    controller->supervisor->replace(std::move(worker));
  } else {
    controller->supervisor.emplace(std::move(worker), controller->doorbell.output);
  }
} catch (const std::exception& error) {
  slurm_error("jobsum: no summaries will be stored until slurmctld is reconfigured: %s", error.what());
}

void stop() noexcept {
  const std::lock_guard lock(lifecycle);
  bell_push = -1;
  delete std::exchange(controller, nullptr);
}

/// slurmctld holds its job and node locks here. If the pipe is full, the worker has been rung already.
int ring() noexcept {
  const int saved = errno;
  if (const int bell = bell_push; bell >= 0) {
    [[maybe_unused]] const ssize_t written = write(bell, "", 1);
  }
  errno = saved;
  return SLURM_SUCCESS;
}

}  // namespace
}  // namespace jobsum::plugin

// NOLINTBEGIN(modernize-avoid-c-arrays)
extern "C" const char plugin_name[] = "jobsum: stores a summary of each job in its AdminComment";
extern "C" const char plugin_type[] = "jobcomp/jobsum";
extern "C" const uint32_t plugin_version = SLURM_VERSION_NUMBER;
// NOLINTEND(modernize-avoid-c-arrays)

// Releases differ in which of these they look for, and all ignore the rest.
extern "C" {

int init() { return SLURM_SUCCESS; }

int fini() {
  jobsum::plugin::stop();
  return SLURM_SUCCESS;
}

/// Called after init and at each reconfigure, which so gives a new worker with the configuration read afresh.
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0)
int jobcomp_p_set_location(char* location) {
  jobsum::plugin::start(location);
#else
int jobcomp_p_set_location() {
  jobsum::plugin::start(slurm_conf.job_comp_loc);
#endif
  return SLURM_SUCCESS;
}

int jobcomp_p_log_record(void* /*job*/) { return jobsum::plugin::ring(); }
int jobcomp_p_record_job_end(void* /*job*/, uint32_t /*event*/) { return jobsum::plugin::ring(); }
int jobcomp_p_record_job_start(void* /*job*/, uint32_t /*event*/) { return SLURM_SUCCESS; }
void* jobcomp_p_get_jobs(void* /*condition*/) { return slurm_list_create(nullptr); }
}
