#include "sizing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "units.hpp"

namespace jobsum::report {
namespace {

/// Slurm rounds a request up to whole cores, which commonly have two hardware threads.
constexpr double kThreadsPerCore = 2;

double round_up(double value, double step) { return std::max(1.0, std::ceil(value / step - 1e-9)) * step; }

}  // namespace

double round_time(double seconds) {
  if (seconds <= 3600) return round_up(seconds, 300);
  return round_up(seconds, seconds <= 12 * 3600 ? 900 : 3600);
}

double round_memory(double bytes) {
  return round_up(bytes, bytes <= 2000 * kMegabyte ? 100 * kMegabyte : kGigabyte);
}

std::string time_option(double seconds) { return "--time=" + time_text(seconds); }

std::string memory_option(double bytes, std::string_view name) {
  const double rounded = round_memory(bytes);
  return rounded < 2 * kGigabyte ? fmt::format("{}={:.0f}M", name, rounded / kMegabyte)
                                 : fmt::format("{}={:.0f}G", name, rounded / kGigabyte);
}

std::vector<std::string> one_task_options(double cpus) {
  return {"--ntasks=1", fmt::format("--cpus-per-task={:.0f}", cpus)};
}

double cores_for(double busy_cpus, const AdviceSettings& settings) {
  // One thread reads a little above 1 where samples fall unevenly, and has no use for headroom.
  constexpr double kOneThread = 1.1;
  return busy_cpus <= kOneThread ? 1 : round_up(with_headroom(busy_cpus, settings), 1);
}

Figure chosen_cpus(const Run& run) {
  return run.asked.cpus ? std::min(run.asked.cpus, run.allocation.cpus) : run.allocation.cpus;
}

Figure memory_per_node(const Run& run) {
  return divided(run.allocation.memory_bytes, static_cast<double>(run.nodes.size()));
}

bool may_free_cpus(const Run& run, const AdviceSettings& settings) {
  return !run.asked.exclusive && std::ranges::count(settings.whole_node_partitions, run.partition) == 0 &&
         divided(run.allocation.cpus, chosen_cpus(run)).value_or(1) <= kThreadsPerCore;
}

bool may_free_memory(const Run& run, const AdviceSettings& settings) {
  if (!memory_per_node(run) || run.asked.memory == Submission::Memory::whole_node) return false;
  const double allowed = run.asked.memory == Submission::Memory::per_cpu ? kThreadsPerCore : 1;
  // The request is recorded for the fewest nodes that could hold the job.
  const double spread =
      run.asked.memory == Submission::Memory::per_node ? static_cast<double>(run.nodes.size()) : 1;
  return may_free_cpus(run, settings) &&
         divided(run.allocation.memory_bytes, run.asked.memory_bytes).value_or(1) <= allowed * spread;
}

}  // namespace jobsum::report
