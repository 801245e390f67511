#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "jobsum/core/text.hpp"

namespace jobsum::doctor {
namespace {

/// Slurm's own times are whole seconds.
constexpr double kHarmlessSkewSeconds = 2;

std::string seconds_text(Milliseconds time) {
  return fmt::format("{:g}s", std::round(to_seconds(time) * 10) / 10);
}

std::optional<Result> skip_if_forbidden(const std::filesystem::path& file) {
  if (access(file.c_str(), R_OK) == 0 || errno != EACCES) return std::nullopt;
  return Result{Status::skipped, fmt::format("you may not read {}", file.string())};
}

std::string server_kind(std::map<std::string, std::string> build) {
  if (build.contains("application")) return excerpt(build["application"] + " " + build["version"]);
  // Thanos answers as Prometheus does, but is below version 1. VictoriaMetrics gives a version at most.
  if (build.contains("revision"))
    return (build["version"].starts_with("0.") ? "Thanos " : "Prometheus ") + excerpt(build["version"]);
  return "a server with Prometheus's API, such as VictoriaMetrics,";
}

}  // namespace

Result check_configuration(const ConfigLocation& location, std::optional<Settings>& settings) {
  const auto file = location.find();
  if (!file) {
    return {Status::failed,
            "there is none",
            fmt::format("create {} with your server's URL", location.beside_slurm_conf().string()),
            {"[prometheus]", R"(url = "http://127.0.0.1:9090")"}};
  }
  if (auto skipped = skip_if_forbidden(*file)) return *skipped;
  settings = load_settings(location);
  return {Status::ok, file->string()};
}

Result check_server(Metrics& metrics) {
  const ServerSettings& server = metrics.settings.server;
  std::vector secrets{server.key_file, server.password_file, server.bearer_token_file};
  for (const auto& [name, file] : server.header_files) secrets.push_back(file);
  for (const auto& file : secrets) {
    if (auto skipped = skip_if_forbidden(file)) return *skipped;
  }
  std::ignore = metrics.api.evaluate("vector(1)", current_time());
  return {Status::ok, fmt::format("{} answers at {}", server_kind(metrics.api.status("buildinfo")),
                                  without_password(server.url))};
}

Result check_clock(Metrics& metrics) {
  const Instant asked = current_time();
  const auto reply = metrics.api.evaluate("vector(time())", std::nullopt);
  if (reply.empty() || reply.front().samples.empty())
    return {Status::skipped, "the server does not tell its time"};
  const double theirs = reply.front().samples.front().value;
  const double skew = theirs - std::clamp(theirs, to_seconds(asked.time_since_epoch()),
                                          to_seconds(current_time().time_since_epoch()));
  if (std::abs(skew) <= kHarmlessSkewSeconds) return {Status::ok, "Prometheus and this host agree"};
  const bool loses_samples = std::abs(skew) >= to_seconds(metrics.settings.series.scrape_interval);
  return {
      loses_samples ? Status::failed : Status::warning,
      fmt::format("Prometheus is {:.0f} s {} this host", std::abs(skew), skew > 0 ? "ahead of" : "behind"),
      "have both, and the controller, take their time from NTP",
      {"timedatectl set-ntp true"}};
}

Result check_retention(Metrics& metrics, std::span<const Run> recent) {
  const std::string retention = metrics.api.status("runtimeinfo")["storageRetention"];
  if (retention.empty()) return {Status::skipped, "the server does not tell it"};
  // It reads "15d", "100GiB" or "15d or 100GiB".
  const auto kept = parse_duration(retention.substr(0, retention.find(' ')));
  for (const Run& run : recent) {
    if (!kept || run.window().length() <= *kept) continue;
    return {Status::warning,
            fmt::format("{}, and job {} ran for longer", excerpt(retention), to_string(run.public_id)),
            "start Prometheus with more than your longest time limit",
            {fmt::format("--storage.tsdb.retention.time={}d",
                         2 * std::chrono::ceil<std::chrono::days>(run.window().length()).count())}};
  }
  return {Status::ok, fmt::format("{}, which is how far back a backfill can reach", excerpt(retention))};
}

Result check_interval(Metrics& metrics) {
  const Window window = last(10min);
  std::vector<Milliseconds> intervals;
  for (const prometheus::Series& series :
       metrics.api.samples(metrics.up_selector(DeviceKind::cgroup, window), window)) {
    const auto interval = measure_interval(series.samples);
    if (interval && !metrics.is_foreign(series)) intervals.push_back(*interval);
  }
  if (intervals.empty()) return {Status::skipped, "nothing was scraped twice in the last ten minutes"};
  std::ranges::sort(intervals);
  const Milliseconds real = intervals[intervals.size() / 2];
  const Milliseconds set = metrics.settings.series.scrape_interval;
  if (std::chrono::abs(real - set) <= set / 10) return {Status::ok, seconds_text(real) + ", as configured"};
  return {
      Status::warning,
      fmt::format(
          "{}, not the {} of the setting, so {}", seconds_text(real), seconds_text(set),
          real < set ? "runs are stored as Short that could be summarized" : "brief runs may have no sample"),
      "add under [prometheus] in jobsum.toml",
      {fmt::format("scrape_interval = \"{}s\"", std::max(1L, std::chrono::round<Seconds>(real).count()))}};
}

Result check_remote_read(Metrics& metrics) {
  if (!metrics.settings.server.remote_read) return {Status::ok, "turned off, so samples come as JSON"};
  std::ignore = metrics.api.samples({{"__name__", "up"}, {"instance", "none"}}, last(10min));
  return {Status::ok, metrics.api.has_remote_read()
                          ? "works"
                          : "not served, so samples come as JSON, which costs the server more"};
}

}  // namespace jobsum::doctor
