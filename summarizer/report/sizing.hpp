#pragma once
#include <string>

#include "jobsum/config/report_settings.hpp"
#include "jobsum/core/run.hpp"
#include "jobsum/core/summary.hpp"

// What to ask Slurm for, given what was used.
namespace jobsum::report {

/// After running out of time or memory nobody knows the need, so the next try is half as much again.
inline constexpr double kGrowth = 1.5;

/// Rounded up to a figure that a person would write.
[[nodiscard]] double round_time(double seconds);
[[nodiscard]] double round_memory(double bytes);
[[nodiscard]] std::string time_option(double seconds);
[[nodiscard]] std::string memory_option(double bytes, std::string_view name = "--mem");
[[nodiscard]] std::vector<std::string> one_task_options(double cpus);

[[nodiscard]] inline double with_headroom(double amount, const AdviceSettings& settings) {
  return amount * (1 + settings.headroom_percent / 100);
}
/// How many cores a task with that many busy should ask for.
[[nodiscard]] double cores_for(double busy_cpus, const AdviceSettings& settings);

/// Cores that Slurm added to the request are not the user's to give up.
[[nodiscard]] Figure chosen_cpus(const Run& run);
[[nodiscard]] Figure memory_per_node(const Run& run);
/// Whether asking for less would have left anything to others.
[[nodiscard]] bool may_free_cpus(const Run& run, const AdviceSettings& settings);
[[nodiscard]] bool may_free_memory(const Run& run, const AdviceSettings& settings);

}  // namespace jobsum::report
