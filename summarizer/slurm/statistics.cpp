#include "statistics.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "controller.hpp"
#include "jobsum/core/text.hpp"
#include "releases.hpp"

namespace jobsum::slurm {
namespace {

using RpcNamer = const char* (*)(uint16_t);

/// No public header or library names the RPCs. sdiag takes the names from libslurmfull, which Slurm installs
/// among its plugins. It stays loaded, and only this lookup in a table is ever called.
RpcNamer find_rpc_namer() {
  const std::string folders = text_of(slurm_conf.plugindir);
  for (const std::filesystem::path folder : split(folders, ":")) {
    if (void* library = dlopen((folder / "libslurmfull.so").c_str(), RTLD_LAZY | RTLD_LOCAL))
      return reinterpret_cast<RpcNamer>(dlsym(library, "rpc_num2string"));
  }
  return nullptr;
}

std::string rpc_name(uint16_t type) {
  static const RpcNamer kNamer = find_rpc_namer();
  return kNamer != nullptr ? kNamer(type) : std::to_string(type);
}

}  // namespace

Statistics load_statistics() {
  const auto reply = ask_for_statistics();
  Statistics statistics{
      .taken = Time(Seconds(reply->req_time)),
      .last_reset = Time(Seconds(reply->req_time_start)),
      .server_thread_count = reply->server_thread_count,
      .agent_queue_size = reply->agent_queue_size,
      .agent_count = reply->agent_count,
      .agent_thread_count = reply->agent_thread_count,
      .dbd_agent_queue_size = reply->dbd_agent_queue_size,
      .schedule_cycle_max = reply->schedule_cycle_max,
      .schedule_cycle_sum = reply->schedule_cycle_sum,
      .schedule_cycle_counter = reply->schedule_cycle_counter,
      .schedule_queue_len = reply->schedule_queue_len,
      .jobs_submitted = reply->jobs_submitted,
      .jobs_started = reply->jobs_started,
      .jobs_completed = reply->jobs_completed,
      .jobs_canceled = reply->jobs_canceled,
      .jobs_failed = reply->jobs_failed,
      .jobs_pending = reply->jobs_pending,
      .jobs_running = reply->jobs_running,
      .bf_backfilled_jobs = reply->bf_backfilled_jobs,
      .bf_cycle_counter = reply->bf_cycle_counter,
      .bf_cycle_sum = reply->bf_cycle_sum,
      .bf_cycle_max = reply->bf_cycle_max,
      .bf_queue_len = reply->bf_queue_len,
      .rpcs = {},
  };
  for (uint32_t i = 0; i < reply->rpc_type_size; ++i)
    statistics.rpcs.push_back(
        {rpc_name(reply->rpc_type_id[i]), reply->rpc_type_cnt[i], reply->rpc_type_time[i]});
  return statistics;
}

}  // namespace jobsum::slurm
