#include "sections.hpp"

#include <fmt/format.h>

#include "units.hpp"

namespace jobsum::report {

Facts identity_facts(const Run& run) {
  return {{"User/Account", run.account.empty() ? run.user : run.user + "/" + run.account},
          {"Job Name", run.name},
          {"QOS/Partition", run.qos + "/" + run.partition},
          {"Cluster", run.cluster}};
}

Facts allocation_facts(const Job& job) {
  const Run& run = job.run;
  const Allocation& given = run.allocation;
  std::string cores = given.cpus ? fmt::format("{}", *given.cpus) : "unknown";
  if (run.asked.cpus && run.asked.cpus < given.cpus) cores += fmt::format(" ({} requested)", *run.asked.cpus);
  std::string memory = size_text(given.memory_bytes);
  if (given.memory_bytes && given.cpus > 1) {
    memory += fmt::format(" ({} per core)", size_text(divided(given.memory_bytes, given.cpus)));
  }
  Facts facts{{"Nodes", std::to_string(run.nodes.size())}, {"CPU Cores", cores}, {"CPU Memory", memory}};
  const Efficiency seen(run, job.summary.value_or(Summary{}));
  if (!seen.has_gpus()) return facts;
  std::string gpus = seen.shares_gpus ? "shared" : std::to_string(seen.gpus);
  if (!seen.totals.gpu_model.empty()) gpus += fmt::format(" ({})", seen.totals.gpu_model);
  facts.push_back({"GPUs", gpus});
  return facts;
}

Fact time_limit_fact(const Run& run) {
  return {"Time Limit", run.time_limit ? time_text(to_seconds(*run.time_limit)) : "UNLIMITED"};
}

Section advice_section(const Advice& advice, const AdviceSettings& settings) {
  Section section{"Notes", {}};
  for (const Finding& finding : advice.findings) {
    const auto link = settings.links.find(finding.kind);
    section.blocks.emplace_back(
        Note{{finding.text, link == settings.links.end() ? "" : link->second}, finding.tone});
  }
  if (!advice.withheld.empty()) section.blocks.emplace_back(Note{{advice.withheld}});
  if (section.blocks.empty()) section.blocks.emplace_back(Paragraph{"Nothing to suggest."});
  if (!settings.help_url.empty()) section.blocks.emplace_back(Paragraph{"Help:", settings.help_url});
  if (auto lines = advice.sbatch_lines(); !lines.empty()) {
    section.blocks.emplace_back(
        Code{"Next time, in place of the lines that ask for the same things:", std::move(lines)});
  }
  return section;
}

}  // namespace jobsum::report
