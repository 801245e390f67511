#pragma once
#include <optional>
#include <span>

#include "findings.hpp"
#include "jobsum/slurm/survey.hpp"
#include "metrics.hpp"

// The checks of the whole chain. Each throws Error for a failure that a library has already put into words.
namespace jobsum::doctor {

// server_checks.cpp
[[nodiscard]] Result check_configuration(const ConfigLocation& location, std::optional<Settings>& settings);
[[nodiscard]] Result check_server(Metrics& metrics);
[[nodiscard]] Result check_clock(Metrics& metrics);
[[nodiscard]] Result check_retention(Metrics& metrics, std::span<const Run> recent);
[[nodiscard]] Result check_interval(Metrics& metrics);
[[nodiscard]] Result check_remote_read(Metrics& metrics);

// series_checks.cpp
[[nodiscard]] Result check_dialects(Metrics& metrics);
[[nodiscard]] Result check_cluster_label(Metrics& metrics, const slurm::Controller& controller);
[[nodiscard]] Result check_nodes(Metrics& metrics, const slurm::Controller& controller);
[[nodiscard]] Result check_job_series(Metrics& metrics, std::span<const Run> recent,
                                      const slurm::Controller& controller);
[[nodiscard]] Result check_gpu_series(Metrics& metrics, std::span<const Run> recent,
                                      const slurm::Controller& controller);
/// `metrics` is null if Prometheus cannot be asked.
[[nodiscard]] Result check_tres(Metrics* metrics, const slurm::Controller& controller);

// slurm_checks.cpp
/// The latest that started and ended, newest first.
[[nodiscard]] std::vector<Run> recent_runs(JobStore& store);
[[nodiscard]] Result check_cgroups(const slurm::Controller& controller, bool has_job_series);
[[nodiscard]] Result check_right_to_write(const std::string& cluster);
[[nodiscard]] Result check_summaries(std::span<const Run> recent, Milliseconds wait_for_samples);
[[nodiscard]] Result check_other_comments(std::span<const Run> recent);
[[nodiscard]] Result check_jobstats_epilog(const slurm::Controller& controller);
[[nodiscard]] Result check_txn_table();
/// What PrivateData hides from this caller, or nothing.
[[nodiscard]] std::string privacy_note(const std::string& cluster);

// trigger_check.cpp
[[nodiscard]] Result check_trigger(const slurm::Controller& controller, std::span<const Run> recent);

}  // namespace jobsum::doctor
