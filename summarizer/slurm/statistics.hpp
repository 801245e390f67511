#pragma once
#include "jobsum/slurm/cluster_state.hpp"

namespace jobsum::slurm {

/// One call, which resets nothing. Throws Error.
[[nodiscard]] Statistics load_statistics();

}  // namespace jobsum::slurm
