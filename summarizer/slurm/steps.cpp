#include "steps.hpp"

#include <algorithm>

#include "jobsum/core/text.hpp"
#include "releases.hpp"

namespace jobsum::slurm {
namespace {

/// Slurm leaves 0 or a huge count where it took no sample.
std::optional<double> memory_bytes(const std::string& usage) {
  constexpr std::string_view kMemory = "2=";  // The id of this TRES is fixed.
  for (const std::string_view item : split(usage, ",")) {
    if (!item.starts_with(kMemory)) continue;
    const auto bytes = parse_number<std::uint64_t>(item.substr(kMemory.size()));
    if (bytes > 0U && bytes < 1ULL << 62U) return static_cast<double>(*bytes);
  }
  return std::nullopt;
}

}  // namespace

bool has_steps(const slurmdb_job_rec_t& record) {
  return record.steps != nullptr && slurm_list_count(record.steps) > 0;
}

StepTotals sum_steps(const slurmdb_job_rec_t& record) {
  StepTotals totals;
  double cpu_seconds = 0;
  OwnedList<slurmdb_step_rec_t>::for_each_in(record.steps, [&](const slurmdb_step_rec_t& step) {
    // The batch and extern steps have the highest ids, and tasks that say nothing about the program.
    if (step.step_id.step_id <= SLURM_MAX_NORMAL_STEP_ID && step.ntasks < NO_VAL) {
      totals.most_tasks = std::max(totals.most_tasks, step.ntasks);
    }
    cpu_seconds += static_cast<double>(step.user_cpu_sec + step.sys_cpu_sec) +
                   (static_cast<double>(step.user_cpu_usec) + step.sys_cpu_usec) / 1e6;
    totals.peak_memory_bytes =
        std::max(totals.peak_memory_bytes, memory_bytes(text_of(step.stats.tres_usage_in_tot)));
  });
  // Without JobAcctGatherType they are all 0.
  if (cpu_seconds > 0) totals.cpu_seconds = cpu_seconds;
  return totals;
}

}  // namespace jobsum::slurm
