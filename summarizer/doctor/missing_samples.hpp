#pragma once
#include "findings.hpp"
#include "jobsum/slurm/survey.hpp"
#include "metrics.hpp"

namespace jobsum::doctor {

/// Why a run has no samples of that kind on those of its nodes: the first matcher that leaves none.
/// Without a controller, it cannot say whether Slurm makes cgroups.
[[nodiscard]] Result explain_missing(Metrics& metrics, const Run& run, std::span<const std::string> nodes,
                                     DeviceKind kind, const slurm::Controller* controller);

}  // namespace jobsum::doctor
