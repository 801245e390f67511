#pragma once
#include <deque>
#include <string>
#include <unordered_map>

#include "jobsum/config/report_settings.hpp"
#include "jobsum/core/run.hpp"
#include "jobsum/report/document.hpp"

namespace jobsum::report {

enum class Grouping { job, user, account, partition };
enum class UsageFormat { table, csv, json };

/// Of one resource: core-hours, GB-hours or GPU-hours.
struct Hours {
  double allocated = 0;
  /// The part of `allocated` in runs whose use is known. The rest is neither used nor wasted.
  double measured = 0;
  double used = 0;

  [[nodiscard]] bool known() const { return measured > 0 || allocated == 0; }
  [[nodiscard]] double wasted() const { return measured - used; }
};

struct UsageRow {
  std::string key;
  /// These two only in a job's own row.
  std::string user;
  std::string job_name;
  long jobs = 0;
  long without_summary = 0;
  Hours cpu;
  Hours memory;
  Hours gpu;
};

/// Why runs had no summary, and how many had only a partial one.
struct UsageGaps {
  long too_short = 0;
  long no_samples = 0;
  long not_stored = 0;
  long foreign = 0;
  long damaged = 0;
  long partial = 0;
};

/// Adds up ended runs. It keeps one row for each group, and no run.
class Usage {
 public:
  Usage(Grouping grouping, const Window& window, WasteWeights weights)
      : grouping_(grouping), window_(window), weights_(weights) {}

  void add(const Run& run);
  /// Worst first.
  void write(UsageFormat format, const Output& output) const;

 private:
  UsageRow& row_of(const Run& run);
  [[nodiscard]] std::vector<const UsageRow*> ranked() const;
  [[nodiscard]] std::string gaps_in_words() const;
  void write_as_table(const Output& output) const;
  void write_as_csv(const Output& output) const;
  void write_as_json(const Output& output) const;

  Grouping grouping_;
  Window window_;
  WasteWeights weights_;
  std::deque<UsageRow> rows_;
  std::unordered_map<std::string, std::size_t> row_numbers_;
  UsageRow total_;
  UsageGaps gaps_;
};

}  // namespace jobsum::report
