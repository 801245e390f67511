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

}  // namespace jobsum::slurm
