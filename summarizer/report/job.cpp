#include "jobsum/report/job.hpp"

#include <algorithm>

namespace jobsum::report {

Efficiency::Efficiency(const Run& run, const Summary& summary)
    : totals(summary.totals()),
      seconds(summary.elapsed_seconds > 0 ? summary.elapsed_seconds : to_seconds(run.elapsed())),
      shares_gpus(summary.shares_gpus || run.allocation.shares_gpus),
      cpu_percent(jobsum::cpu_percent(totals.cpu_seconds, totals.cpus, seconds)),
      memory_percent(percent(totals.used_memory_bytes, totals.total_memory_bytes)),
      gpu_percent(totals.gpu_utilization_percent),
      gpu_memory_percent(percent(totals.gpu_used_memory_bytes, totals.gpu_total_memory_bytes)) {
  int listed_gpus = 0;
  bool node_gaps = false;
  bool gpu_gaps = false;
  for (const auto& [name, node] : summary.nodes) {
    peak_node_memory_bytes = std::max(peak_node_memory_bytes, node.used_memory_bytes);
    node_gaps = node_gaps || node.coverage.value_or(1) < 1;
    listed_gpus += static_cast<int>(node.gpus.size());
    for (const auto& [id, gpu] : node.gpus) gpu_gaps = gpu_gaps || gpu.coverage.value_or(1) < 1;
  }
  gpus = std::max({run.allocation.gpus.value_or(0), summary.gpus, listed_gpus});
  nodes = static_cast<double>(std::max(run.nodes.size(), summary.nodes.size()));
  saw_all_nodes = !node_gaps && totals.nodes >= nodes && cpu_percent;
  saw_all_gpus = !gpu_gaps && totals.gpus.value_or(0) >= std::max(gpus, static_cast<int>(shares_gpus));
  // A summary that was shrunk no longer says where its gaps are.
  if (summary.partial() && (complete() || summary.shrinkage != Shrinkage::none)) {
    saw_all_nodes = saw_all_gpus = false;
  }

  if (summary.shrinkage == Shrinkage::some_nodes) peak_node_memory_bytes.reset();
  if (!cpu_percent) return;
  Figure peak = cpu_percent;
  for (const Figure& span : summary.timeline.cpu) peak = std::max(peak, span);
  peak_busy_cpus = *peak / 100 * *totals.cpus;
}

Figure idle_tail_seconds(Figure idle_at_end_seconds, Figure utilization_percent, double run_seconds) {
  // Most programs spend their last moments on writing results.
  const bool notable = idle_at_end_seconds >= std::max(120.0, run_seconds / 20);
  return notable && idle_at_end_seconds < run_seconds && utilization_percent > 0 ? idle_at_end_seconds
                                                                                 : std::nullopt;
}

}  // namespace jobsum::report
