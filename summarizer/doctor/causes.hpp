#pragma once

#include "findings.hpp"
#include "jobsum/slurm/survey.hpp"
#include "metrics.hpp"

// Causes of missing samples, with their fixes, that the checks of both a cluster and a job can find.
namespace jobsum::doctor {

/// A failure if some of the nodes have no target, or none that answers.
[[nodiscard]] std::optional<Result> unscraped(const Targets& targets, DeviceKind kind,
                                              const std::string& cluster);
[[nodiscard]] Result no_gpu_ownership(const std::string& seen, const Dialect& dialect);

[[nodiscard]] bool makes_cgroups(const slurm::Controller& controller);
/// "TaskPlugin=..., ProctrackType=..., JobAcctGatherType=..."
[[nodiscard]] std::string cgroup_settings(const slurm::Controller& controller);
[[nodiscard]] Result turn_on_cgroups(Status status, std::string seen);

}  // namespace jobsum::doctor
