#pragma once
#include <span>
#include <string>
#include <vector>

#include "jobsum/config/report_settings.hpp"
#include "jobsum/report/document.hpp"
#include "jobsum/report/job.hpp"

namespace jobsum::report {

struct Finding {
  /// One of kAdviceKinds, or the name of a site's rule.
  std::string kind;
  Tone tone = Tone::warning;
  std::string text;
  /// For sbatch, such as "--mem=4G".
  std::vector<std::string> options{};
};

struct Advice {
  std::vector<Finding> findings;
  /// Why the figures were not judged, if they were not.
  std::string withheld;
  /// What went wrong in the site's rules.
  std::vector<std::string> broken_rules;

  /// The findings' options as #SBATCH lines. Of two with the same name the later stands.
  [[nodiscard]] std::vector<std::string> sbatch_lines() const;
};

/// The built-in findings, then the site's.
[[nodiscard]] Advice advise(const Job& job, const AdviceSettings& settings);
/// One request that would have fitted every task of an array.
[[nodiscard]] Advice advise_array(std::span<const Job> tasks, const AdviceSettings& settings);

}  // namespace jobsum::report
