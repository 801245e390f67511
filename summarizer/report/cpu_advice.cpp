#include <fmt/format.h>

#include <algorithm>

#include "jobsum/core/text.hpp"
#include "judges.hpp"
#include "sizing.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

/// Slurm's own processes use a trace of CPU time on every node.
constexpr double kIdleBelowCores = 0.01;
/// Below this a program mostly waits, and that says nothing about its threads.
constexpr double kSerialFromCores = 0.5;

double mean_busy_cpus(const Evidence& evidence) {
  return *evidence.efficiency.totals.cpu_seconds / evidence.efficiency.seconds;
}

std::optional<Finding> idle_nodes(const Evidence& evidence) {
  if (!evidence.lists_all_nodes()) return std::nullopt;
  std::vector<std::string> idle;
  for (const auto& [name, node] : evidence.summary.nodes) {
    const bool gpu_worked =
        std::ranges::any_of(node.gpus, [](const auto& gpu) { return gpu.second.utilization_percent > 0; });
    if (!gpu_worked && *node.cpu_seconds < kIdleBelowCores * evidence.efficiency.seconds)
      idle.push_back(name);
  }
  const std::size_t busy = evidence.summary.nodes.size() - idle.size();
  if (idle.empty() || busy == 0) return std::nullopt;
  return Finding{
      "idle_node",
      Tone::alarm,
      fmt::format(
          "The job left {} of its {} nodes idle ({}). Only a program made for several nodes, started with "
          "srun or mpirun, can use them. Otherwise ask for fewer nodes, and fewer tasks to match.",
          idle.size(), evidence.summary.nodes.size(), some_of(idle, kFewNames)),
      {fmt::format("--nodes={}", busy)}};
}

std::optional<Finding> serial_code(const Evidence& evidence) {
  const Run& run = evidence.run;
  if (run.nodes.size() > 1 || !(chosen_cpus(run) > 1) || evidence.job.steps.most_tasks > 1 ||
      !may_free_cpus(run, evidence.settings) || mean_busy_cpus(evidence) < kSerialFromCores ||
      cores_for(*evidence.efficiency.peak_busy_cpus, evidence.settings) > 1) {
    return std::nullopt;
  }
  return Finding{
      "serial", Tone::alarm,
      fmt::format(
          "The job kept about one of its {} cores busy, as a serial program does. More cores help only if "
          "the program can use them and is told to.",
          *run.allocation.cpus),
      one_task_options(1)};
}

/// Sized for the busiest part of the run. Empty where Slurm's record does not tell the cores' layout.
std::vector<std::string> fewer_cores(const Evidence& evidence) {
  const Run& run = evidence.run;
  const double tasks = std::max(1U, evidence.job.steps.most_tasks);
  const double cores = cores_for(*evidence.efficiency.peak_busy_cpus / tasks, evidence.settings);
  if (!may_free_cpus(run, evidence.settings) || !(cores * tasks < chosen_cpus(run))) return {};
  if (tasks > 1) return {fmt::format("--ntasks={}", tasks), fmt::format("--cpus-per-task={}", cores)};
  return run.nodes.size() == 1 ? one_task_options(cores) : std::vector<std::string>();
}

std::optional<Finding> low_cpu_utilization(const Evidence& evidence) {
  const double cpus = chosen_cpus(evidence.run).value_or(*evidence.efficiency.totals.cpus);
  const double utilization = 100 * mean_busy_cpus(evidence) / cpus;
  if (utilization >= evidence.settings.cpu_low_percent) return std::nullopt;
  Finding finding{"low_cpu",
                  utilization < evidence.settings.cpu_very_low_percent ? Tone::alarm : Tone::warning,
                  fmt::format("On average the job kept {:.1f} of the {} it asked for busy ({}). ",
                              mean_busy_cpus(evidence), count_text(cpus, "core"), percent_text(utilization)),
                  fewer_cores(evidence)};
  if (finding.options.empty()) {
    finding.text += "Look for time spent waiting for files, the network or other tasks.";
  } else {
    finding.text += "Fewer would have done";
    finding.text += evidence.job.steps.most_tasks > 1
                        ? "."
                        : "; if it runs several tasks, as MPI does, lower --ntasks instead.";
  }
  return finding;
}

}  // namespace

std::optional<Finding> judge_cpus(const Evidence& evidence) {
  if (auto finding = idle_nodes(evidence)) return finding;
  // Cores that feed a GPU, or wait for a person, are meant to rest.
  if (evidence.efficiency.has_gpus() || evidence.interactive()) return std::nullopt;
  if (auto finding = serial_code(evidence)) return finding;
  return low_cpu_utilization(evidence);
}

}  // namespace jobsum::report
