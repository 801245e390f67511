#include <fmt/format.h>

#include <algorithm>

#include "jobsum/report/advice.hpp"
#include "judges.hpp"
#include "sizing.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

/// The most that any task needed. Tasks that failed or were cancelled stopped early, so they can raise a
/// figure but need not have one.
struct Needs {
  void add(const Job& task, const AdviceSettings& settings) {
    const Run& run = task.run;
    // The limit was enough, and more may not be on offer.
    const double ample = round_time(with_headroom(to_seconds(run.elapsed()), settings));
    seconds = std::max(seconds, run.time_limit ? std::min(ample, to_seconds(*run.time_limit)) : ample);
    longest = std::max(longest, to_seconds(run.elapsed()));
    if (run.state == State::completed) ++completed;
    if (run.state == State::timeout) {
      ++timed_out;
      seconds = std::max(seconds, round_time(to_seconds(run.time_limit.value_or(run.elapsed())) * kGrowth));
    }
    if (run.state == State::out_of_memory) {
      ++out_of_memory;
      memory_bytes = std::max(memory_bytes, memory_per_node(run).value_or(0) * kGrowth);
    }
    const auto efficiency = task.summary ? std::optional(Efficiency(run, *task.summary)) : std::nullopt;
    if (efficiency && efficiency->complete() && !efficiency->shares_gpus && efficiency->gpu_percent == 0 &&
        run.elapsed() >= settings.min_run_time) {
      ++left_gpus_unused;
    }
    if (!efficiency || !efficiency->saw_all_nodes || !efficiency->peak_node_memory_bytes) {
      if (run.state == State::completed || run.state == State::timeout) ++unmeasured;
      return;
    }
    peak_memory_bytes = std::max(peak_memory_bytes, *efficiency->peak_node_memory_bytes);
    memory_bytes = std::max(memory_bytes, with_headroom(peak_memory_bytes, settings));
    busy_cpus = std::max(busy_cpus, *efficiency->peak_busy_cpus);
    has_gpus = has_gpus || efficiency->has_gpus();
  }

  double seconds = 0;
  double longest = 0;
  double memory_bytes = 0;
  double peak_memory_bytes = 0;
  double busy_cpus = 0;
  bool has_gpus = false;
  int completed = 0;
  int timed_out = 0;
  int out_of_memory = 0;
  int unmeasured = 0;
  int left_gpus_unused = 0;
};

void size_time(const Needs& needs, std::vector<Finding>& findings) {
  if (needs.timed_out > 0) {
    findings.push_back({"timeout",
                        Tone::alarm,
                        fmt::format("{} reached the time limit, so the time below is a first try.",
                                    count_text(needs.timed_out, "task")),
                        {time_option(needs.seconds)}});
  } else if (needs.completed > 0) {
    findings.push_back({"time",
                        Tone::plain,
                        fmt::format("The longest task ran for {}.", time_text(needs.longest)),
                        {time_option(needs.seconds)}});
  }
}

void size_memory_and_cores(const Needs& needs, const Run& run, const AdviceSettings& settings,
                           std::vector<Finding>& findings) {
  const bool measured = needs.completed > 0 && needs.unmeasured == 0;
  if (needs.out_of_memory > 0) {
    Finding finding{"out_of_memory", Tone::alarm,
                    count_text(needs.out_of_memory, "task") + " ran out of memory"};
    if (needs.memory_bytes > 0 && run.asked.memory != Submission::Memory::whole_node) {
      finding.text += ", so the memory below is a first try";
      finding.options = {memory_option(needs.memory_bytes)};
    }
    finding.text += '.';
    findings.push_back(finding);
  } else if (measured && may_free_memory(run, settings)) {
    // What the tasks had was enough, and more may not be on offer.
    findings.push_back(
        {"memory",
         Tone::plain,
         fmt::format("The largest task peaked at {} on a node.", size_text(needs.peak_memory_bytes)),
         {memory_option(std::min(needs.memory_bytes, *memory_per_node(run)))}});
  }
  const double cores = cores_for(needs.busy_cpus, settings);
  // Only beside --mem, since memory by the core would shrink with the cores.
  if (measured && !needs.has_gpus && run.nodes.size() == 1 && may_free_memory(run, settings) &&
      cores < chosen_cpus(run) && settings.enables(findings.back().kind)) {
    findings.push_back({"low_cpu", Tone::warning,
                        fmt::format("No task kept more than {:.1f} of its {} cores busy. If it is a program "
                                    "of several tasks, as with MPI, lower --ntasks instead.",
                                    needs.busy_cpus, *run.allocation.cpus),
                        one_task_options(cores)});
  }
}

}  // namespace

Advice advise_array(std::span<const Job> tasks, const AdviceSettings& settings) {
  Advice advice;
  Needs needs;
  const Run* example = nullptr;
  for (const Job& task : tasks) {
    if (task.running || !task.run.end) {
      advice.withheld = "A request that fits all tasks is given once they have all ended.";
      return advice;
    }
    if (!task.run.start) continue;
    needs.add(task, settings);
    example = &task.run;
  }
  if (example == nullptr) return advice;
  if (needs.left_gpus_unused > 0) {
    advice.findings.push_back(
        {"idle_gpu", Tone::alarm,
         count_text(needs.left_gpus_unused, "task") + " held GPUs and did not use any."});
  }
  size_time(needs, advice.findings);
  size_memory_and_cores(needs, *example, settings, advice.findings);
  const bool brief = needs.longest < to_seconds(settings.min_run_time);
  std::erase_if(advice.findings, [&](const Finding& finding) {
    const bool from_slurms_record = finding.kind == "timeout" || finding.kind == "out_of_memory";
    return !settings.enables(finding.kind) || (brief && !from_slurms_record);
  });
  if (brief) {
    advice.withheld = too_short_to_judge(settings);
  } else if (needs.unmeasured > 0) {
    advice.withheld = fmt::format("Memory and cores are not sized, for want of complete figures from {}.",
                                  count_text(needs.unmeasured, "task"));
  }
  return advice;
}

}  // namespace jobsum::report
