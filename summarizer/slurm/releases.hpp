#pragma once
#include <slurm/slurmdb.h>

#include <string>

#include "jobsum/core/run.hpp"
#include "owned_list.hpp"

// libslurm exports these in every release, but no public header has them.
extern "C" {
/// Its copy of slurm.conf. The public way to get one is a call to slurmctld, which may be down.
extern slurm_conf_t slurm_conf;
const char* slurm_job_state_string(uint32_t state);
const char* slurm_node_state_string(uint32_t state);
int32_t slurm_bit_set_count(bitstr_t* bits);
void slurm_free_stats_response_msg(stats_info_response_msg_t* reply);
}

// What differs between Slurm releases.
namespace jobsum::slurm {

[[nodiscard]] inline std::string text_of(const char* text) { return text != nullptr ? text : ""; }

/// Such as "22.05.8".
[[nodiscard]] std::string release_text(uint32_t number);

/// The name of the run's cgroup from 26.05; empty before.
[[nodiscard]] std::string sluid_of(const slurmdb_job_rec_t& record);

/// From 26.05 the list of slurmdbd's settings has the caller's own PrivateData in place of slurmdbd's.
inline constexpr bool kSlurmdbdTellsPrivacy = SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0);

/// Until then libslurm keeps the descriptor of a connection that slurmdbd closed first.
inline constexpr bool kLeaksClosedConnections = SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 3);

/// Slurm's fixed word for why the job waits. The text that squeue prefers can hold node lists.
[[nodiscard]] std::string reason_of(const slurm_job_info_t& job);

/// The CPUs and memory that jobs hold there.
[[nodiscard]] Allocation allocated_on(const node_info_t& node);

/// An item in libslurm's lists of settings. The calls that return them are public, but its header is not.
struct SettingPair {
  char* name;
  char* value;
};

/// Deleted ones too.
[[nodiscard]] slurmdb_qos_cond_t every_qos();

void free_configuration(slurm_conf_t* configuration);

/// slurmdbd's settings, or null.
[[nodiscard]] OwnedList<SettingPair>::Handle slurmdbd_settings(void* connection);

}  // namespace jobsum::slurm
