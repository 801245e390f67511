#include "jobsum/core/summary.hpp"

#include <fmt/ranges.h>

#include <set>

namespace jobsum {
namespace {

void add(Figure& sum, Figure term) {
  if (term) sum = sum.value_or(0) + *term;
}

void add_pair(Figure& used_sum, Figure& total_sum, Figure used, Figure total) {
  if (!used || !(total > 0)) return;
  add(used_sum, used);
  add(total_sum, total);
}

Figure mean(const std::vector<const Gpu*>& gpus, Figure Gpu::*field) {
  Figure sum;
  double count = 0;
  for (const Gpu* gpu : gpus) {
    add(sum, gpu->*field);
    if (gpu->*field) ++count;
  }
  return sum ? Figure(*sum / count) : sum;
}

void add_gpus(Totals& totals, const std::vector<const Gpu*>& gpus) {
  std::set<std::string> models;
  for (const Gpu* gpu : gpus) {
    if (gpu->utilization_percent) add(totals.gpus, 1);
    add_pair(totals.gpu_used_memory_bytes, totals.gpu_total_memory_bytes, gpu->used_memory_bytes,
             gpu->total_memory_bytes);
    add(totals.gpu_energy_joules, gpu->energy_joules);
    if (const Figure idle = gpu->idle_at_end_seconds) {
      totals.gpu_idle_at_end_seconds = std::min(*idle, totals.gpu_idle_at_end_seconds.value_or(*idle));
    }
    if (!gpu->model.empty()) models.insert(gpu->model);
  }
  totals.gpu_utilization_percent = mean(gpus, &Gpu::utilization_percent);
  totals.gpu_idle_percent = mean(gpus, &Gpu::idle_percent);
  totals.gpu_sm_activity_percent = mean(gpus, &Gpu::sm_activity_percent);
  totals.gpu_model = fmt::format("{}", fmt::join(models, ", "));
}

}  // namespace

Totals Summary::totals() const {
  if (exact_totals) return *exact_totals;
  Totals totals;
  std::vector<const Gpu*> all_gpus;
  for (const auto& [name, node] : nodes) {
    if (node.complete()) add(totals.nodes, 1);
    add_pair(totals.cpu_seconds, totals.cpus, node.cpu_seconds, node.cpus);
    add_pair(totals.used_memory_bytes, totals.total_memory_bytes, node.used_memory_bytes,
             node.total_memory_bytes);
    totals.peak_memory_bytes = std::max(totals.peak_memory_bytes, node.peak_memory_bytes);
    add(totals.oom_kills, node.oom_kills);
    for (const auto& [id, gpu] : node.gpus) all_gpus.push_back(&gpu);
  }
  add_gpus(totals, all_gpus);
  return totals;
}

Figure percent(Figure used, Figure total) {
  if (!used || !(total > 0)) return std::nullopt;
  return 100 * *used / *total;
}

Figure cpu_percent(Figure cpu_seconds, Figure cpus, double elapsed_seconds) {
  return percent(cpu_seconds, cpus.value_or(0) * elapsed_seconds);
}

}  // namespace jobsum
