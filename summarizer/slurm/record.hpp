#pragma once
#include <slurm/slurmdb.h>

#include "connection.hpp"
#include "jobsum/core/run.hpp"

namespace jobsum::slurm {

[[nodiscard]] std::uint32_t code_of(State state);
[[nodiscard]] RunKey key_of(const slurmdb_job_rec_t& record);
/// It may ask the connection for the names of TRES and QOS.
[[nodiscard]] Run to_run(const slurmdb_job_rec_t& record, Connection& connection);

}  // namespace jobsum::slurm
