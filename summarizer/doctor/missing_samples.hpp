#pragma once
#include "findings.hpp"
#include "jobsum/slurm/survey.hpp"
#include "metrics.hpp"

namespace jobsum::doctor {

/// Why a run has no samples of that kind on those of its nodes: the first matcher that leaves none.
/// Without a controller, it cannot say whether Slurm makes cgroups.
[[nodiscard]] Result explain_missing(Metrics& metrics, const Run& run, std::span<const std::string> nodes,
                                     DeviceKind kind, const slurm::Controller* controller);

/// A failure if some of the nodes have no target, or none that answers.
[[nodiscard]] std::optional<Result> unscraped(const Targets& targets, DeviceKind kind,
                                              const std::string& cluster);
[[nodiscard]] Result no_gpu_ownership(const std::string& seen, const Dialect& dialect);

[[nodiscard]] bool makes_cgroups(const slurm::Controller& controller);
/// "TaskPlugin=..., ProctrackType=..., JobAcctGatherType=..."
[[nodiscard]] std::string cgroup_settings(const slurm::Controller& controller);
[[nodiscard]] std::vector<std::string> cgroup_lines();

}  // namespace jobsum::doctor
