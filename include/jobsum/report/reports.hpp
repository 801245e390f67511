#pragma once
#include <span>

#include "jobsum/report/advice.hpp"

namespace jobsum::report {

struct Layout {
  /// Otherwise long lists are folded to their spread and their outliers.
  bool all_nodes = false;
};

[[nodiscard]] Document describe_job(const Job& job, const Advice& advice, const ReportSettings& settings,
                                    Layout layout = {});
/// `tasks` holds each task's latest run, and is not empty.
[[nodiscard]] Document describe_array(std::uint32_t id, std::span<const Job> tasks,
                                      const ReportSettings& settings);
/// An empty script stands for one that Slurm did not give.
[[nodiscard]] Section describe_script(const std::string& script);

}  // namespace jobsum::report
