#include <fmt/format.h>

#include <algorithm>

#include "sections.hpp"
#include "spread.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

constexpr std::size_t kMostUnfolded = 8;
constexpr std::size_t kMostOutliers = 5;
constexpr double kLeastGapPercent = 5;

/// One line for each node or GPU, and the percentage by which they are compared.
class DeviceList {
 public:
  DeviceList(std::string heading, std::string_view noun) : heading_(std::move(heading)), noun_(noun) {}

  void add(std::string line, Figure percent) {
    lines_.push_back(std::move(line));
    percents_.push_back(percent);
  }

  [[nodiscard]] bool folds(Layout layout) const { return !layout.all_nodes && lines_.size() > kMostUnfolded; }

  void append_to(Section& section, Layout layout, const std::string& total = "") const {
    if (lines_.empty()) return;
    Listing listing{heading_, folds(layout) ? folded() : lines_};
    if (lines_.size() > 1 && !total.empty()) listing.lines.push_back(total);
    section.blocks.emplace_back(std::move(listing));
  }

 private:
  [[nodiscard]] std::vector<std::string> folded() const {
    const auto spread = spread_of(percents_, kLeastGapPercent);
    if (!spread) return {fmt::format("{} {}s: unknown", lines_.size(), noun_)};
    std::vector<std::string> lines{fmt::format(
        "{}: lowest {}, median {}, highest {}", count_text(static_cast<double>(spread->known), noun_),
        percent_text(spread->lowest), percent_text(spread->median), percent_text(spread->highest))};
    const std::size_t shown = std::min(kMostOutliers, spread->outliers.size());
    for (std::size_t i = 0; i < shown; ++i) lines.push_back(lines_[spread->outliers[i]]);
    if (shown < spread->outliers.size())
      lines.push_back(fmt::format("and {} more that stand out", spread->outliers.size() - shown));
    if (spread->known < lines_.size())
      lines.push_back(fmt::format("{} more: unknown", lines_.size() - spread->known));
    return lines;
  }

  std::string heading_;
  std::string_view noun_;
  std::vector<std::string> lines_;
  std::vector<Figure> percents_;
};

std::string cpu_time_text(Figure used, Figure cpus, double seconds) {
  return fmt::format("{}/{}", time_text(used), time_text(cpus ? Figure(*cpus * seconds) : std::nullopt));
}

std::string memory_text(Figure used, Figure total, Figure cpus) {
  std::string text = fmt::format("{}/{}", size_text(used), size_text(total));
  if (!(cpus > 0)) return text;
  return fmt::format("{} ({}/{} per core of {})", text, size_text(divided(used, cpus)),
                     size_text(divided(total, cpus)), *cpus);
}

std::string seen_text(Figure coverage) {
  return coverage.value_or(1) < 1 ? fmt::format(", {} seen", percent_text(percent(coverage, 1))) : "";
}

std::string utilization_text(const Gpu& gpu, double seconds) {
  std::string text = percent_text(gpu.utilization_percent) + seen_text(gpu.coverage);
  if (const Figure idle = idle_tail_seconds(gpu.idle_at_end_seconds, gpu.utilization_percent, seconds)) {
    text += fmt::format(", idle for the last {}", time_text(idle));
  }
  return text;
}

}  // namespace

Section detail_section(const Summary& summary, const Efficiency& efficiency, Layout layout) {
  const std::string shared = efficiency.shares_gpus ? " (shared with other jobs)" : "";
  DeviceList cpu("CPU utilization per node (CPU time used/run time)", "node");
  DeviceList memory("CPU memory usage per node - used/allocated", "node");
  DeviceList gpu_use("GPU utilization per node" + shared, "GPU");
  DeviceList gpu_memory("GPU memory usage per node - maximum used/total" + shared, "GPU");
  for (const auto& [name, node] : summary.nodes) {
    const Figure busy = cpu_percent(node.cpu_seconds, node.cpus, efficiency.seconds);
    cpu.add(node.cpu_seconds ? fmt::format("{}: {} (efficiency={}){}", name,
                                           cpu_time_text(node.cpu_seconds, node.cpus, efficiency.seconds),
                                           percent_text(busy), seen_text(node.coverage))
                             : name + ": unknown",
            busy);
    memory.add(
        name + ": " +
            (node.used_memory_bytes ? memory_text(node.used_memory_bytes, node.total_memory_bytes, node.cpus)
                                    : "unknown"),
        percent(node.used_memory_bytes, node.total_memory_bytes));
    for (const auto& [id, gpu] : node.gpus) {
      const std::string label = fmt::format("{} (GPU {}): ", name, id);
      const Figure filled = percent(gpu.used_memory_bytes, gpu.total_memory_bytes);
      gpu_use.add(label + utilization_text(gpu, efficiency.seconds), gpu.utilization_percent);
      gpu_memory.add(fmt::format("{}{}/{} ({})", label, size_text(gpu.used_memory_bytes),
                                 size_text(gpu.total_memory_bytes), percent_text(filled)),
                     filled);
    }
  }

  const Totals& totals = efficiency.totals;
  Section section{"Detailed Utilization", {}};
  cpu.append_to(section, layout,
                fmt::format("Total used/runtime: {}, efficiency={}",
                            cpu_time_text(totals.cpu_seconds, totals.cpus, efficiency.seconds),
                            percent_text(efficiency.cpu_percent)));
  memory.append_to(section, layout,
                   "Total used/allocated: " +
                       memory_text(totals.used_memory_bytes, totals.total_memory_bytes, totals.cpus));
  gpu_use.append_to(section, layout);
  gpu_memory.append_to(section, layout);
  if (cpu.folds(layout) || gpu_use.folds(layout)) {
    section.blocks.emplace_back(
        Paragraph{"Long lists show only what stands out; --all-nodes shows every line."});
  }
  if (summary.shrinkage >= Shrinkage::three_digits) {
    section.blocks.emplace_back(Paragraph{
        fmt::format("To fit Slurm's record these figures were rounded{}. The totals are exact.",
                    summary.shrinkage == Shrinkage::some_nodes ? ", and only some nodes kept" : "")});
  }
  return section;
}

}  // namespace jobsum::report
