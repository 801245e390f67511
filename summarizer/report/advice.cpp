#include "jobsum/report/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judges.hpp"
#include "sizing.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

std::string_view name_of(std::string_view option) {
  const std::string_view name = option.substr(0, option.find('='));
  return name == "--mem-per-cpu" ? "--mem" : name;  // sbatch refuses the two together.
}

std::optional<Finding> out_of_memory(const Run& run) {
  if (run.state != State::out_of_memory) return std::nullopt;
  Finding finding{"out_of_memory", Tone::alarm, "The job ran out of memory. "};
  const Figure had = memory_per_node(run);
  if (!had || run.asked.memory == Submission::Memory::whole_node) {
    finding.text += "It needs a node with more memory, more nodes, or less data at once.";
    return finding;
  }
  finding.text += fmt::format(
      "It needs more than {} on a node; how much more is unknown, so the line below is a first try.",
      size_text(had));
  const Figure per_cpu = divided(run.allocation.memory_bytes, run.allocation.cpus);
  finding.options = {run.asked.memory == Submission::Memory::per_cpu && per_cpu
                         ? memory_option(*per_cpu * kGrowth, "--mem-per-cpu")
                         : memory_option(*had * kGrowth)};
  return finding;
}

std::optional<Finding> timed_out(const Run& run) {
  if (run.state != State::timeout || !run.time_limit) return std::nullopt;
  return Finding{"timeout",
                 Tone::alarm,
                 "The job was stopped at its time limit. Ask for more time if the partition allows it, or "
                 "save checkpoints and go on in another job.",
                 {time_option(round_time(to_seconds(*run.time_limit) * kGrowth))}};
}

/// Only a run that did all its work shows what the work needs.
bool finished_its_work(const Evidence& evidence) {
  return evidence.run.state == State::completed && !evidence.interactive() && !evidence.run.follows_resize;
}

std::optional<Finding> unused_time(const Evidence& evidence) {
  const Run& run = evidence.run;
  if (!finished_its_work(evidence) || !run.time_limit) return std::nullopt;
  const double limit = to_seconds(*run.time_limit);
  const Figure used = percent(to_seconds(run.elapsed()), limit);
  const double enough = round_time(with_headroom(to_seconds(run.elapsed()), evidence.settings));
  if (used >= evidence.settings.time_low_percent ||
      limit - enough < to_seconds(evidence.settings.min_unused_time))
    return std::nullopt;
  return Finding{"time",
                 Tone::warning,
                 fmt::format("The job used {} of its time limit. A shorter limit lets it start sooner.",
                             percent_text(used)),
                 {time_option(enough)}};
}

/// In the form that the job asked in, unless its number of cores is to change.
std::string fitting_memory(const Evidence& evidence, bool cores_change) {
  if (cores_change || evidence.run.asked.memory != Submission::Memory::per_cpu) {
    return memory_option(with_headroom(*evidence.efficiency.peak_node_memory_bytes, evidence.settings));
  }
  double per_cpu = 0;
  for (const auto& [name, node] : evidence.summary.nodes)
    per_cpu = std::max(per_cpu, *node.used_memory_bytes / *node.cpus);
  return memory_option(with_headroom(per_cpu, evidence.settings), "--mem-per-cpu");
}

std::optional<Finding> unused_memory(const Evidence& evidence, bool cores_change) {
  const Figure peak = evidence.efficiency.peak_node_memory_bytes;
  const AdviceSettings& settings = evidence.settings;
  if (!finished_its_work(evidence) || !peak || !may_free_memory(evidence.run, settings)) return std::nullopt;
  const double had = *memory_per_node(evidence.run);
  const double spare = had - round_memory(with_headroom(*peak, settings));
  if (percent(peak, had) >= settings.memory_low_percent || spare <= 0 ||
      spare < settings.min_unused_memory_gb * kGigabyte)
    return std::nullopt;
  return Finding{"memory",
                 Tone::warning,
                 fmt::format("Memory use peaked at {} of {}{}. Asking for less lets the job start sooner and "
                             "leaves room for others.",
                             size_text(peak), size_text(had),
                             evidence.run.nodes.size() > 1 ? " on the fullest node" : ""),
                 {fitting_memory(evidence, cores_change)}};
}

class Adviser {
 public:
  explicit Adviser(const AdviceSettings& settings) : settings_(settings) {}

  Advice advise(const Job& job) && {
    const Run& run = job.run;
    std::optional<Evidence> evidence;
    if (job.summary) evidence.emplace(Evidence{job, run, *job.summary, {run, *job.summary}, settings_});
    if (evidence && can_judge(evidence->efficiency)) {
      judge(*evidence);
    } else {
      // These rest on Slurm's record alone.
      add(out_of_memory(run));
      add(timed_out(run));
    }
    return std::move(advice_);
  }

 private:
  bool can_judge(const Efficiency& efficiency) {
    if (!efficiency.complete()) {
      advice_.withheld = "Part of this run was not measured, so no advice is drawn from its figures.";
    } else if (efficiency.seconds < to_seconds(settings_.min_run_time)) {
      advice_.withheld = too_short_to_judge(settings_);
    }
    return advice_.withheld.empty();
  }

  void judge(const Evidence& evidence) {
    const Run& run = evidence.run;
    const auto gpus = judge_gpus(evidence);
    add(gpus);
    auto cpus = judge_cpus(evidence);
    const bool per_cpu = run.asked.memory == Submission::Memory::per_cpu;
    const bool cores_change = cpus && !cpus->options.empty() && settings_.enables(cpus->kind);
    // With memory by the core, fewer cores would silently mean less memory.
    if (cores_change && per_cpu && memory_per_node(run))
      cpus->options.push_back(memory_option(*memory_per_node(run)));
    add(cpus);
    Run by_node = run;
    if (cores_change && per_cpu) by_node.asked.memory = Submission::Memory::per_node;
    add(out_of_memory(by_node));
    // More time is no cure for a job that had stopped working, or for a session left open.
    const bool stalled = gpus && gpus->kind != "low_gpu";
    if (!stalled && !evidence.interactive()) add(timed_out(run));
    add(unused_memory(evidence, cores_change));
    add(unused_time(evidence));
    if (!settings_.rules_file.empty()) apply_site_rules(evidence, advice_);
  }

  void add(const std::optional<Finding>& finding) {
    if (finding && settings_.enables(finding->kind)) advice_.findings.push_back(*finding);
  }

  const AdviceSettings& settings_;
  Advice advice_;
};

}  // namespace

std::string too_short_to_judge(const AdviceSettings& settings) {
  return fmt::format("Runs under {} are too short to judge.", time_text(to_seconds(settings.min_run_time)));
}

bool Evidence::interactive() const {
  return run.asked.interactive ||
         std::ranges::any_of(settings.interactive_names,
                             [&](const std::string& start) { return run.name.starts_with(start); });
}

std::vector<std::string> Advice::sbatch_lines() const {
  std::vector<std::string> lines;
  for (const Finding& finding : findings) {
    for (const std::string& option : finding.options) {
      std::erase_if(lines, [&](const std::string& earlier) { return name_of(earlier) == name_of(option); });
      lines.push_back(option);
    }
  }
  for (std::string& line : lines) line.insert(0, "#SBATCH ");
  return lines;
}

Advice advise(const Job& job, const AdviceSettings& settings) { return Adviser(settings).advise(job); }

}  // namespace jobsum::report
