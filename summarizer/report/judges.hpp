#pragma once
#include <optional>

#include "jobsum/report/advice.hpp"

// The sources of advice on a run whose figures are complete.
namespace jobsum::report {

struct Evidence {
  const Job& job;
  const Run& run;
  const Summary& summary;
  Efficiency efficiency;
  const AdviceSettings& settings;

  [[nodiscard]] bool interactive() const;
  [[nodiscard]] bool lists_all_nodes() const { return summary.shrinkage != Shrinkage::some_nodes; }
};

[[nodiscard]] std::string too_short_to_judge(const AdviceSettings& settings);

/// Each gives the one finding that best explains the figures.
[[nodiscard]] std::optional<Finding> judge_gpus(const Evidence& evidence);
[[nodiscard]] std::optional<Finding> judge_cpus(const Evidence& evidence);
/// Adds the findings of the site's rules, and the errors of those that fail.
void apply_site_rules(const Evidence& evidence, Advice& advice);

}  // namespace jobsum::report
