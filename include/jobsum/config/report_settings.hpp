#pragma once
#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "jobsum/core/time.hpp"

// docs/reports.md, docs/advice.md and docs/mail.md describe each setting.
namespace jobsum {

inline constexpr std::array<std::string_view, 11> kAdviceKinds{
    "idle_gpu", "gpu_went_idle", "interactive_gpu", "low_gpu",      "idle_node", "serial", "low_cpu",
    "memory",   "time",          "timeout",         "out_of_memory"};

struct AdviceSettings {
  Milliseconds min_run_time = 5min;
  double cpu_low_percent = 80;
  double cpu_very_low_percent = 65;
  double gpu_low_percent = 25;
  double gpu_very_low_percent = 15;
  double memory_low_percent = 70;
  double time_low_percent = 60;
  double headroom_percent = 20;
  /// On each node.
  double min_unused_memory_gb = 2;
  Milliseconds min_unused_time = 30min;
  Milliseconds gpu_idle_time = 30min;
  Milliseconds interactive_time = 2h;
  /// How the names of interactive jobs begin.
  std::vector<std::string> interactive_names{"interactive", "sys/dashboard", "ondemand/"};
  std::vector<std::string> whole_node_partitions;
  std::vector<std::string> disabled;
  /// By kind of advice.
  std::map<std::string, std::string> links;
  std::string help_url;
  std::filesystem::path rules_file;

  [[nodiscard]] bool enables(const std::string& kind) const {
    return std::ranges::count(disabled, kind) == 0;
  }
};

struct MailSettings {
  std::filesystem::path sendmail = "/usr/sbin/sendmail";
  std::string from;
  Milliseconds wait = 2min;
  /// How many mails may wait for a summary at once.
  double max_waiting = 64;
};

/// How many wasted CPU-hours one wasted hour of another resource counts as when rows are ranked.
struct WasteWeights {
  double gpu = 16;
  double memory_gb = 0.125;
};

struct ReportSettings {
  /// With {job}, {cluster}, {from} and {to}.
  std::string grafana_url;
  AdviceSettings advice;
  MailSettings mail;
  WasteWeights weights;
};

}  // namespace jobsum
