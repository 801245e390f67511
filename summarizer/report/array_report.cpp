#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "jobsum/core/text.hpp"
#include "sections.hpp"
#include "spread.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

constexpr std::size_t kMostOutlyingTasks = 3;

using Rows = std::vector<std::vector<std::string>>;

/// One figure of each task.
struct Measure {
  std::string label;
  std::string (*text)(Figure);
  double least_gap;
  std::vector<Figure> values{};
};

Table table_of(std::vector<Table::Column> columns, const Rows& rows) {
  return {std::move(columns), rows.size(), [rows](std::size_t number) { return rows[number]; }};
}

bool has_ended(const Job& task) { return task.run.start && !task.running; }

Section facts_section(std::uint32_t id, std::span<const Job> tasks) {
  std::map<State, int> states;
  int count = 0;
  for (const Job& task : tasks) {
    states[task.run.state] += task.tasks();
    count += task.tasks();
  }
  std::vector<std::string> counts;
  counts.reserve(states.size());
  for (const auto& [state, number] : states) counts.push_back(fmt::format("{} {}", number, to_string(state)));

  Facts facts{{"Array ID", std::to_string(id)}};
  std::ranges::copy(identity_facts(tasks.front().run), std::back_inserter(facts));
  facts.push_back({"Tasks", fmt::format("{}: {}", count, fmt::join(counts, ", "))});
  const auto started =
      std::ranges::find_if(tasks, [](const Job& task) { return task.run.start.has_value(); });
  if (started != tasks.end()) {
    for (const Fact& fact : allocation_facts(*started))
      facts.push_back({fact.label, fact.value + " for each task"});
  }
  facts.push_back(time_limit_fact(tasks.front().run));
  return {fmt::format("Array {}", id), {facts}};
}

/// A task's figure counts only if all of its run was seen.
std::vector<Measure> measure(std::span<const Job> tasks) {
  std::vector<Measure> measures{{"Run time", time_text, 60},
                                {"Peak memory", size_text, 100 * kMegabyte},
                                {"CPU utilization", percent_text, 5},
                                {"GPU utilization", percent_text, 5}};
  for (const Job& task : tasks) {
    for (Measure& each : measures) each.values.emplace_back();
    if (!has_ended(task)) continue;
    measures[0].values.back() = to_seconds(task.run.elapsed());
    if (!task.summary) continue;
    const Efficiency efficiency(task.run, *task.summary);
    if (efficiency.saw_all_nodes) {
      measures[1].values.back() = efficiency.totals.used_memory_bytes;
      measures[2].values.back() = efficiency.cpu_percent;
    }
    if (efficiency.saw_all_gpus && !efficiency.shares_gpus)
      measures[3].values.back() = efficiency.gpu_percent;
  }
  return measures;
}

Fact outliers_of(const Measure& measure, const Spread& spread, std::span<const Job> tasks) {
  std::vector<std::string> named;
  for (const std::size_t i : spread.outliers) {
    named.push_back(
        fmt::format("{} ({})", to_string(tasks[i].run.public_id), measure.text(measure.values[i])));
  }
  return {measure.label, some_of(named, kMostOutlyingTasks)};
}

Facts unfinished_tasks(std::span<const Job> tasks) {
  std::map<State, std::vector<std::string>> by_state;
  for (const Job& task : tasks) {
    if (has_ended(task) && task.run.state != State::completed)
      by_state[task.run.state].push_back(to_string(task.run.public_id));
  }
  Facts facts;
  for (const auto& [state, ids] : by_state)
    facts.push_back({std::string(to_string(state)), some_of(ids, kFewNames)});
  return facts;
}

}  // namespace

Document describe_array(std::uint32_t id, std::span<const Job> tasks, const ReportSettings& settings) {
  Rows rows;
  Facts outliers;
  for (const Measure& each : measure(tasks)) {
    const auto spread = spread_of(each.values, each.least_gap);
    if (!spread) continue;
    rows.push_back({each.label, std::to_string(spread->known), each.text(spread->lowest),
                    each.text(spread->median), each.text(spread->ninetieth), each.text(spread->highest)});
    if (!spread->outliers.empty()) outliers.push_back(outliers_of(each, *spread, tasks));
  }
  std::ranges::copy(unfinished_tasks(tasks), std::back_inserter(outliers));

  Section spreads{"Spread over the Ended Tasks", {}};
  if (!rows.empty()) {
    spreads.blocks.emplace_back(
        table_of({{"", false}, {"Tasks"}, {"Lowest"}, {"Median"}, {"90% under"}, {"Highest"}}, rows));
  }
  if (const auto unseen =
          std::ranges::count_if(tasks, [](const Job& task) { return has_ended(task) && !task.summary; })) {
    spreads.blocks.emplace_back(
        Paragraph{fmt::format("No summary for {}. `jobsum {}_N` tells why.",
                              count_text(static_cast<double>(unseen), "ended task"), id)});
  }
  Document document{facts_section(id, tasks), spreads};
  if (!outliers.empty()) document.push_back({"Tasks That Stand Out", {outliers}});
  document.push_back(advice_section(advise_array(tasks, settings.advice), settings.advice));
  return document;
}

}  // namespace jobsum::report
