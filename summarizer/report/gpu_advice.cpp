#include <fmt/format.h>

#include <algorithm>

#include "judges.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

std::optional<Finding> interactive_session(const Evidence& evidence) {
  const Efficiency& efficiency = evidence.efficiency;
  if (!evidence.interactive() || efficiency.seconds < to_seconds(evidence.settings.interactive_time) ||
      *efficiency.gpu_percent > evidence.settings.gpu_very_low_percent) {
    return std::nullopt;
  }
  return Finding{
      "interactive_gpu", Tone::alarm,
      fmt::format(
          "This interactive session held {} for {} at {} utilization. End a session when you step away, "
          "and submit long work as a batch job.",
          count_text(efficiency.gpus, "GPU"), time_text(efficiency.seconds),
          percent_text(efficiency.gpu_percent))};
}

std::optional<Finding> unused_gpus(const Evidence& evidence) {
  if (evidence.efficiency.gpu_percent == 0) {
    return Finding{
        "idle_gpu", Tone::alarm,
        "The job did not use any GPU. Check that the program is built for GPUs and set to use them; if it "
        "needs none, take the GPUs out of the request."};
  }
  if (!evidence.lists_all_nodes()) return std::nullopt;
  long idle = 0;
  long most_busy = 0;
  long most_held = 0;
  for (const auto& [name, node] : evidence.summary.nodes) {
    const long unused =
        std::ranges::count_if(node.gpus, [](const auto& gpu) { return gpu.second.utilization_percent == 0; });
    idle += unused;
    most_busy = std::max(most_busy, std::ssize(node.gpus) - unused);
    most_held = std::max(most_held, std::ssize(node.gpus));
  }
  if (idle == 0) return std::nullopt;
  Finding finding{
      "idle_gpu", Tone::alarm,
      fmt::format(
          "The job never used {} of its {} GPUs. Most programs use one unless they are told to use more.",
          idle, evidence.efficiency.gpus)};
  if (most_busy < most_held) finding.options = {fmt::format("--gres=gpu:{}", most_busy)};
  return finding;
}

std::optional<Finding> went_idle(const Evidence& evidence) {
  const Efficiency& efficiency = evidence.efficiency;
  const Figure idle = idle_tail_seconds(efficiency.totals.gpu_idle_at_end_seconds, efficiency.gpu_percent,
                                        efficiency.seconds);
  if (!(idle >= std::max(to_seconds(evidence.settings.gpu_idle_time), efficiency.seconds / 4)))
    return std::nullopt;
  return Finding{
      "gpu_went_idle", Tone::alarm,
      fmt::format(
          "GPU work stopped after {}, and the job held its {} for another {}. Check the output for a hang, "
          "or move the later steps to a job without GPUs.",
          time_text(efficiency.seconds - *idle), efficiency.gpus == 1 ? "GPU" : "GPUs", time_text(idle))};
}

std::optional<Finding> low_utilization(const Evidence& evidence) {
  const double utilization = *evidence.efficiency.gpu_percent;
  if (utilization >= evidence.settings.gpu_low_percent) return std::nullopt;
  return Finding{
      "low_gpu", utilization <= evidence.settings.gpu_very_low_percent ? Tone::alarm : Tone::warning,
      fmt::format(
          "GPU utilization was only {}. A GPU usually waits for data: try larger batches, more workers "
          "that load data{}.",
          percent_text(utilization),
          evidence.efficiency.gpus > 1 ? ", or fewer GPUs" : ", or faster storage")};
}

}  // namespace

std::optional<Finding> judge_gpus(const Evidence& evidence) {
  if (!evidence.efficiency.gpu_percent || evidence.efficiency.shares_gpus) return std::nullopt;
  for (const auto judge : {interactive_session, unused_gpus, went_idle, low_utilization}) {
    if (auto finding = judge(evidence)) return finding;
  }
  return std::nullopt;
}

}  // namespace jobsum::report
