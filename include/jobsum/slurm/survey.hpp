#pragma once
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "jobsum/core/time.hpp"

// How Slurm is set up, for diagnosis. Each call throws Error if its daemon does not answer.
namespace jobsum::slurm {

/// By the names that `scontrol show config` and `sacctmgr show config` print.
using DaemonSettings = std::map<std::string, std::string>;

struct Controller {
  /// Such as "24.11.5".
  std::string release;
  DaemonSettings settings;
  std::vector<std::string> nodes;
  /// Those that are down, drained or switched off, and so need not be scraped.
  std::set<std::string> resting_nodes;
  /// Of the other nodes.
  std::map<std::string, Time> slurmd_starts;

  /// Empty if it is not set.
  [[nodiscard]] std::string setting(const std::string& name) const;
};

[[nodiscard]] Controller survey_controller();
[[nodiscard]] DaemonSettings survey_slurmdbd();
/// Asks slurmdbd to change a record that cannot exist, and rolls back.
[[nodiscard]] bool may_write_comments(const std::string& cluster);
[[nodiscard]] bool is_operator(const std::string& user);
/// The Slurm release that a plugin was built for. Throws Error if it cannot be loaded.
[[nodiscard]] std::string plugin_release(const std::filesystem::path& file);
/// The Slurm release whose headers this program was built with.
[[nodiscard]] std::string built_for_release();

}  // namespace jobsum::slurm
