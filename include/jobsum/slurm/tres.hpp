#pragma once
#include <map>
#include <string>
#include <string_view>

#include "jobsum/core/run.hpp"

namespace jobsum::slurm {

/// slurmdbd's names for the ids in a TRES string, such as 1001 for "gres/gpu".
using TresNames = std::map<unsigned, std::string>;

/// Reads "1=4,2=8000,1001=2". What is absent or unreadable stays unknown.
[[nodiscard]] Allocation parse_allocation(std::string_view tres, const TresNames& names);
/// Reads the CPUs, memory and nodes in slurmctld's form of the same: "cpu=4,mem=1.50G,node=1".
[[nodiscard]] Allocation parse_named_allocation(std::string_view tres);

/// GPUs without a type are under "".
using GpusByType = std::map<std::string, double>;

/// Reads a node's GRES, or those in use there: "gpu:a100:2(IDX:0,3),shard:8".
[[nodiscard]] GpusByType parse_gpus(std::string_view gres);

}  // namespace jobsum::slurm
