#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "jobsum/report/usage.hpp"

// Each command's options, and the function that runs it and returns the exit status.
namespace jobsum::cli {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kWrongUsage = 2;

struct CommonOptions {
  std::filesystem::path config;
  bool debug = false;
  bool syslog = false;
};

struct ReportOptions {
  std::vector<std::string> jobs;
  std::string cluster;
  bool json = false;
  bool base64 = false;
  bool force = false;
  bool no_colour = false;
  bool batch_script = false;
  bool html = false;
  bool all_nodes = false;
  /// From 1; by default the latest.
  std::optional<std::size_t> run;
};
int run_report(const CommonOptions& common, const ReportOptions& options);

struct UsageOptions {
  std::string since;
  std::string until = "now";
  std::string cluster;
  report::Grouping grouping = report::Grouping::user;
  report::UsageFormat format = report::UsageFormat::table;
  std::vector<std::string> users;
  std::vector<std::string> accounts;
  std::vector<std::string> partitions;
};
int run_usage(const CommonOptions& common, const UsageOptions& options);

struct MailOptions {
  std::string subject;
  std::string recipients;
};
int run_mail(const CommonOptions& common, const MailOptions& options);

struct BackfillOptions {
  std::string since;
  std::string until = "now";
  std::string cluster;
  std::vector<std::string> jobs;
  bool force = false;
  bool dry_run = false;
  std::optional<double> rate;
  int writers = 2;
};
int run_backfill(const CommonOptions& common, const BackfillOptions& options);

struct DoctorOptions {
  std::string job;
  std::string cluster;
  bool json = false;
};
int run_doctor(const CommonOptions& common, const DoctorOptions& options);

struct DecodeOptions {
  std::string token = "-";
};
int run_decode(const DecodeOptions& options);

struct WorkerOptions {
  std::filesystem::path state_dir;
  /// Started by the jobcomp plugin, which writes a byte to standard input for each job that ends.
  bool doorbell = false;
  /// Started by the SPANK plugin on this node, for the jobs marked in the state folder.
  std::string marked_on;
};
int run_worker(const CommonOptions& common, const WorkerOptions& options);
int run_marked_worker(const CommonOptions& common, const WorkerOptions& options);

}  // namespace jobsum::cli
