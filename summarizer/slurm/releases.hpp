#pragma once
#include <slurm/slurmdb.h>

#include <string>

#include "owned_list.hpp"

// What differs between Slurm releases.
namespace jobsum::slurm {

/// The name of the run's cgroup from 26.05; empty before.
[[nodiscard]] std::string sluid_of(const slurmdb_job_rec_t& record);

/// From 26.05 the list of slurmdbd's settings has the caller's own PrivateData in place of slurmdbd's.
inline constexpr bool kSlurmdbdTellsPrivacy = SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0);

/// An item in libslurm's lists of settings. The calls that return them are public, but its header is not.
struct SettingPair {
  char* name;
  char* value;
};

void free_configuration(slurm_conf_t* configuration);

/// slurmdbd's settings, or null.
[[nodiscard]] OwnedList<SettingPair>::Handle slurmdbd_settings(void* connection);

}  // namespace jobsum::slurm
