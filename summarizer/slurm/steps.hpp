#pragma once
#include <slurm/slurmdb.h>

#include "jobsum/core/run.hpp"

namespace jobsum::slurm {

// The record must have been read with its steps.
[[nodiscard]] bool has_steps(const slurmdb_job_rec_t& record);
[[nodiscard]] StepTotals sum_steps(const slurmdb_job_rec_t& record);

}  // namespace jobsum::slurm
