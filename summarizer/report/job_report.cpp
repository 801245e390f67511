#include <fmt/format.h>

#include <algorithm>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "sections.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

std::string replaced(std::string text, std::string_view from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string grafana_link(std::string url, const Run& run) {
  const auto milliseconds = [](Instant time) { return std::to_string(time.time_since_epoch().count()); };
  url = replaced(url, "{job}", std::to_string(run.id));
  url = replaced(url, "{cluster}", run.cluster);
  url = replaced(url, "{from}", milliseconds(*run.start));
  return replaced(url, "{to}", milliseconds(*run.end));
}

Section facts_section(const Job& job, const ReportSettings& settings) {
  const Run& run = job.run;
  Facts facts{{"Job ID", to_string(run.public_id)}};
  std::ranges::copy(identity_facts(run), std::back_inserter(facts));
  facts.push_back({"State", std::string(to_string(run.state))});
  if (job.run_count > 1) {
    facts.push_back({"Run", fmt::format("{} of {} (--run N shows another)", job.run_number, job.run_count)});
  }
  if (run.start) {
    std::ranges::copy(allocation_facts(job), std::back_inserter(facts));
    facts.push_back({"Start Time", format_time(*run.start)});
    facts.push_back({"Run Time", time_text(to_seconds(run.elapsed())) + (job.running ? " so far" : "")});
  }
  facts.push_back(time_limit_fact(run));

  Section section{"Job " + to_string(run.public_id), {facts}};
  if (!run.start) section.blocks.emplace_back(Note{{run.end ? "Never ran." : "Not started yet."}});
  if (run.start && !settings.grafana_url.empty()) {
    section.blocks.emplace_back(Paragraph{"Grafana:", grafana_link(settings.grafana_url, run)});
  }
  if (!trim(run.comment).empty() && !trim(run.comment).starts_with(js1::kPrefix)) {
    section.blocks.emplace_back(
        Note{{"No summary is stored, because its AdminComment is someone else's and was left as it is: " +
              excerpt(run.comment)}});
  }
  return section;
}

/// A bar takes the tone of the advice that is about it.
Tone tone_of(const Advice& advice, std::initializer_list<std::string_view> kinds) {
  Tone tone = Tone::plain;
  for (const Finding& finding : advice.findings) {
    if (std::ranges::count(kinds, finding.kind) > 0) tone = std::max(tone, finding.tone);
  }
  return tone;
}

std::string coverage_text(const Summary& summary, const Efficiency& efficiency) {
  std::string text =
      fmt::format("{} of {}", efficiency.totals.nodes.value_or(0), count_text(efficiency.nodes, "node"));
  if (efficiency.gpus > 0)
    text += fmt::format(", {} of {}", efficiency.totals.gpus.value_or(0), count_text(efficiency.gpus, "GPU"));
  if (summary.coverage) text += fmt::format(", {} of the run", percent_text(percent(summary.coverage, 1)));
  return text;
}

std::string oom_text(const Summary& summary, double kills) {
  std::vector<std::string> nodes;
  for (const auto& [name, node] : summary.nodes) {
    if (node.oom_kills > 0) nodes.push_back(name);
  }
  return fmt::format("{} {} killed for lack of memory{}", kills, kills == 1 ? "process" : "processes",
                     nodes.empty() ? "" : ", on " + some_of(nodes, kFewNames));
}

Facts overall_facts(const Run& run, const Summary& summary, const Efficiency& efficiency) {
  const Totals& totals = efficiency.totals;
  Facts facts;
  if (totals.peak_memory_bytes) {
    facts.push_back({"Memory Peak", fmt::format("{} with file cache{}", size_text(totals.peak_memory_bytes),
                                                run.nodes.size() > 1 ? ", on the fullest node" : "")});
  }
  if (totals.oom_kills > 0) facts.push_back({"OOM Kills", oom_text(summary, *totals.oom_kills)});
  if (const Figure idle =
          idle_tail_seconds(totals.gpu_idle_at_end_seconds, efficiency.gpu_percent, efficiency.seconds)) {
    const Time since = *run.end - Seconds(static_cast<long>(*idle));
    facts.push_back({"GPU Went Idle", fmt::format("{}, {} after the start", format_time(since),
                                                  time_text(to_seconds(since - *run.start)))});
  } else if (totals.gpu_idle_percent >= 1) {
    facts.push_back({"GPU Idle", fmt::format("{:.0f}% of the time", *totals.gpu_idle_percent)});
  }
  if (totals.gpu_sm_activity_percent)
    facts.push_back({"GPU SM Use", percent_text(totals.gpu_sm_activity_percent)});
  if (totals.gpu_energy_joules) facts.push_back({"GPU Energy", energy_text(*totals.gpu_energy_joules)});
  if (summary.coverage || !efficiency.complete())
    facts.push_back({"Coverage", coverage_text(summary, efficiency)});
  if (!summary.missing_nodes.empty()) facts.push_back({"Missing Nodes", some_of(summary.missing_nodes, 12)});
  return facts;
}

Section overall_section(const Job& job, const Efficiency& efficiency, const Advice& advice) {
  Bars bars{{"CPU utilization", efficiency.cpu_percent, tone_of(advice, {"low_cpu", "serial"})},
            {"CPU memory usage", efficiency.memory_percent, tone_of(advice, {"memory", "out_of_memory"})}};
  if (efficiency.has_gpus()) {
    bars.push_back({"GPU utilization", efficiency.gpu_percent,
                    tone_of(advice, {"idle_gpu", "low_gpu", "gpu_went_idle", "interactive_gpu"})});
    bars.push_back({"GPU memory usage", efficiency.gpu_memory_percent});
  }
  Section section{"Overall Utilization", {bars, overall_facts(job.run, *job.summary, efficiency)}};
  if (efficiency.shares_gpus) {
    section.blocks.emplace_back(Note{{"The GPU is shared: its figures include other jobs' use."}});
  }
  if (job.summary->from_later_release) {
    section.blocks.emplace_back(
        Note{{"A later jobsum stored this summary; only its basic figures are shown."}});
  }
  return section;
}

Section timeline_section(const Job& job) {
  const Timeline& timeline = job.summary->timeline;
  Plots plots{{{"CPU", timeline.cpu},
               {"CPU memory", timeline.memory},
               {"GPU", timeline.gpu},
               {"GPU memory", timeline.gpu_memory}},
              to_seconds(job.run.window().length())};
  std::erase_if(plots.curves, [](const Plots::Curve& curve) { return curve.percents.size() < 2; });
  Section section{"Timeline", {}};
  if (!plots.curves.empty()) section.blocks.emplace_back(std::move(plots));
  return section;
}

Section slurm_section(const Job& job) {
  Section section{"Slurm's Own Figures", {Note{{"No summary: " + job.why_not + "."}}}};
  const StepTotals& steps = job.steps;
  if (!steps.cpu_seconds && !steps.peak_memory_bytes) {
    section.blocks.emplace_back(Paragraph{job.running || steps.unfinished
                                              ? "Slurm has figures only once a job's steps have ended."
                                              : "Slurm measured nothing of it either."});
    return section;
  }
  const Allocation& given = job.run.allocation;
  section.blocks.emplace_back(
      Bars{{"CPU utilization", cpu_percent(steps.cpu_seconds, given.cpus, to_seconds(job.run.elapsed()))},
           {"CPU memory usage", percent(steps.peak_memory_bytes, given.memory_bytes)}});
  section.blocks.emplace_back(Facts{
      {"CPU Time", time_text(steps.cpu_seconds) + " (all steps)"},
      {"Peak Memory", size_text(steps.peak_memory_bytes) + " (the largest step, summed over its tasks)"}});
  section.blocks.emplace_back(Paragraph{"Slurm can miss brief peaks, and processes that it did not start."});
  return section;
}

}  // namespace

Section describe_script(const std::string& script) {
  Section section{"Batch Script", {}};
  if (trim(script).empty()) {
    section.blocks.emplace_back(
        Paragraph{"Slurm gave none. It keeps scripts only with AccountingStoreFlags=job_script, and shows "
                  "them only to their owners and to operators."});
    return section;
  }
  const std::string spaced = replaced(replaced(script, "\t", "    "), "\n", " \n");  // Keeps the empty lines.
  Code code;
  for (const std::string_view line : split(spaced, "\n"))
    code.lines.emplace_back(line.substr(0, line.find_last_not_of(' ') + 1));
  section.blocks.emplace_back(std::move(code));
  return section;
}

Document describe_job(const Job& job, const Advice& advice, const ReportSettings& settings, Layout layout) {
  Document document{facts_section(job, settings)};
  if (job.summary) {
    const Efficiency efficiency(job.run, *job.summary);
    document.push_back(overall_section(job, efficiency, advice));
    document.push_back(timeline_section(job));
    document.push_back(detail_section(*job.summary, efficiency, layout));
  } else if (job.run.start) {
    document.push_back(slurm_section(job));
  }
  if (job.script) document.push_back(describe_script(*job.script));
  if (job.summary || !advice.findings.empty()) document.push_back(advice_section(advice, settings.advice));
  return document;
}

}  // namespace jobsum::report
