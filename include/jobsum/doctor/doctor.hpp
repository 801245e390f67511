#pragma once
#include <span>
#include <string>
#include <vector>

#include "jobsum/config/settings.hpp"
#include "jobsum/core/run.hpp"

namespace jobsum::doctor {

enum class Status { ok, skipped, warning, failed };

struct Check {
  std::string name;
  Status status = Status::ok;
  std::string seen;
  /// What to change, if anything.
  std::string fix{};
  /// Lines to copy: settings, commands and queries.
  std::vector<std::string> lines{};
};

/// The whole chain, from the configuration to the stored summaries, of the local cluster.
[[nodiscard]] std::vector<Check> check_cluster(const ConfigLocation& config);
/// Only what bears on that job's latest run. An empty cluster stands for the local one.
[[nodiscard]] std::vector<Check> check_job(const ConfigLocation& config, const std::string& cluster,
                                           const JobId& job);
/// Why Prometheus has no samples of a run that has started and ended, in one line that points to doctor.
[[nodiscard]] std::string likely_cause(const Settings& settings, const Run& run);

[[nodiscard]] bool any_failed(std::span<const Check> checks);
[[nodiscard]] std::string to_text(std::span<const Check> checks);
[[nodiscard]] std::string to_json(std::span<const Check> checks);

}  // namespace jobsum::doctor
