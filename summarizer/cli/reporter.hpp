#pragma once
#include <optional>
#include <span>

#include "jobsum/pipeline/summarize.hpp"
#include "jobsum/report/reports.hpp"
#include "services.hpp"

namespace jobsum::cli {

/// A missing configuration means the defaults. So does a broken one, which it names.
[[nodiscard]] Settings settings_or_defaults(const CommonOptions& common);

struct Reports {
  std::vector<report::Document> documents;
  /// Why some of them lack their figures.
  std::vector<std::string> failures;
};

/// Gathers what Slurm and, failing that, Prometheus know of jobs. Each call throws Error if there is no such
/// job.
class Reporter {
 public:
  Reporter(const CommonOptions& common, ReportOptions options, Settings settings);

  /// On the job, the array as a whole, or each component of a het job.
  [[nodiscard]] Reports report(const JobId& id);
  /// What -j or -b prints. As for jobstats, a plain id stands for the one record that has it.
  [[nodiscard]] std::string figures(const JobId& id);
  /// Whether all that a report would show has ended, and has whatever comment it will get.
  [[nodiscard]] bool is_settled(const JobId& id, int least_tasks);

 private:
  struct Selection {
    std::vector<report::Job> jobs;
    bool array = false;
  };
  /// A summary or a marker, and what went wrong on the way to it. With no token nothing is known.
  struct Outcome {
    std::string token;
    std::string failure;
  };

  [[nodiscard]] Selection select(const JobId& id, bool whole);
  [[nodiscard]] report::Job choose_run(std::vector<Run> runs) const;
  [[nodiscard]] Outcome summary_of(const report::Job& job);
  [[nodiscard]] std::vector<Reduction> compute(std::span<const Run* const> runs);

  void add_job(report::Job job, Reports& reports);
  void add_array(const JobId& id, std::vector<report::Job> tasks, Reports& reports);

  const CommonOptions& common_;
  ReportOptions options_;
  Settings settings_;
  slurm::Accounting store_;
  /// Only once a summary has to be worked out: a stored one needs neither configuration nor Prometheus.
  std::optional<Services> services_;
};

}  // namespace jobsum::cli
