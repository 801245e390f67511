#pragma once
#include <slurm/slurmdb.h>

#include <string>

// What differs between Slurm releases.
namespace jobsum::slurm {

/// The name of the run's cgroup from 26.05; empty before.
[[nodiscard]] std::string sluid_of(const slurmdb_job_rec_t& record);

}  // namespace jobsum::slurm
