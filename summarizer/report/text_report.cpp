#include "jobsum/report/text_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "jobsum/core/text.hpp"

namespace jobsum::report {
namespace {

constexpr int kBarWidth = 40;

std::string size(Figure bytes) {
  static constexpr std::array kUnits{"B", "KB", "MB", "GB", "TB", "PB"};
  if (!bytes) return "unknown";
  double value = *bytes;
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{}{}", std::round(value * 10) / 10, kUnits.at(unit));
}

std::string duration(Figure seconds) { return seconds ? format_duration(*seconds) : "unknown"; }
std::string share(Figure percent) { return percent ? fmt::format("{:.1f}%", *percent) : "unknown"; }

std::string bar(std::string_view label, Figure percent) {
  const auto filled =
      static_cast<std::size_t>(std::clamp(percent.value_or(0), 0.0, 100.0) / 100 * kBarWidth + 0.5);
  return fmt::format("  {:<18}[{:<{}}] {:>7}\n", label, std::string(filled, '|'), kBarWidth, share(percent));
}

std::string cpu_lines(const Summary& summary) {
  std::string time = "  CPU utilization per node (CPU time used/run time)\n";
  std::string memory = "  CPU memory usage per node - used/allocated\n";
  for (const auto& [name, node] : summary.nodes) {
    const auto per_core = [cpus = node.cpus](Figure bytes) {
      return size(bytes && cpus > 0 ? Figure(*bytes / *cpus) : std::nullopt);
    };
    time += fmt::format("      {}: {}/{} (efficiency={})\n", printable(name), duration(node.cpu_seconds),
                        duration(node.cpus ? Figure(*node.cpus * summary.elapsed_seconds) : std::nullopt),
                        share(cpu_percent(node.cpu_seconds, node.cpus, summary.elapsed_seconds)));
    memory += fmt::format("      {}: {}/{}", printable(name), size(node.used_memory_bytes),
                          size(node.total_memory_bytes));
    if (node.cpus > 0) {
      memory += fmt::format(" ({}/{} per core of {})", per_core(node.used_memory_bytes),
                            per_core(node.total_memory_bytes), *node.cpus);
    }
    memory += '\n';
  }
  return time + memory;
}

std::string gpu_lines(const Summary& summary) {
  std::string utilization;
  std::string memory;
  for (const auto& [name, node] : summary.nodes) {
    for (const auto& [id, gpu] : node.gpus) {
      const std::string label = printable(fmt::format("      {} (GPU {}): ", name, id));
      utilization += label + share(gpu.utilization_percent) + '\n';
      memory +=
          fmt::format("{}{}/{} ({})\n", label, size(gpu.used_memory_bytes), size(gpu.total_memory_bytes),
                      share(percent(gpu.used_memory_bytes, gpu.total_memory_bytes)));
    }
  }
  if (utilization.empty()) return {};
  return "  GPU utilization per node\n" + utilization + "  GPU memory usage per node - maximum used/total\n" +
         memory;
}

}  // namespace

std::string describe_job(const Run& run) {
  std::string text;
  const auto fact = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:>15}: {}\n", label, printable(value));
  };
  fact("Job ID", to_string(run.public_id));
  fact("User/Account", run.user + "/" + run.account);
  fact("Job Name", run.name);
  fact("State", std::string(to_string(run.state)));
  fact("QOS/Partition", run.qos + "/" + run.partition);
  fact("Cluster", run.cluster);
  if (!run.start) return text;
  fact("Nodes", std::to_string(run.nodes.size()));
  fact("CPU Cores", run.allocation.cpus ? fmt::format("{}", *run.allocation.cpus) : "unknown");
  fact("CPU Memory", size(run.allocation.memory_bytes));
  if (run.allocation.gpus > 0) fact("GPUs", std::to_string(*run.allocation.gpus));
  fact("Start Time", format_time(*run.start));
  fact("Run Time", format_duration(to_seconds(run.elapsed())));
  fact("Time Limit", run.time_limit ? format_duration(to_seconds(*run.time_limit)) : "UNLIMITED");
  return text;
}

std::string describe_usage(const Run& run, const Summary& summary) {
  const Totals totals = summary.totals();
  std::string text = "\nOverall\n";
  text += bar("CPU utilization", cpu_percent(totals.cpu_seconds, totals.cpus, summary.elapsed_seconds));
  text += bar("CPU memory usage", percent(totals.used_memory_bytes, totals.total_memory_bytes));
  if (summary.gpus > 0) {
    text += bar("GPU utilization", totals.gpu_utilization_percent);
    text += bar("GPU memory usage", percent(totals.gpu_used_memory_bytes, totals.gpu_total_memory_bytes));
  }
  if (summary.partial()) {
    text += fmt::format("  Samples cover {} of this run, and {} of {} nodes.\n",
                        share(percent(summary.coverage, 1)), totals.nodes.value_or(0), run.nodes.size());
  }
  return text + "\nDetail\n" + cpu_lines(summary) + gpu_lines(summary);
}

}  // namespace jobsum::report
