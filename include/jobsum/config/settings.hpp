#pragma once
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jobsum/config/dialect.hpp"
#include "jobsum/config/report_settings.hpp"

// docs/configuration.md describes each setting.
namespace jobsum {

/// Secrets stay in their files until a request needs them.
struct ServerSettings {
  /// Without a trailing slash. It may hold a password: show it through without_password.
  std::string url;
  Milliseconds timeout = 60s;
  bool remote_read = true;
  std::string proxy;
  std::filesystem::path ca_file;
  std::filesystem::path cert_file;
  std::filesystem::path key_file;
  std::string username;
  std::filesystem::path password_file;
  std::filesystem::path bearer_token_file;
  std::map<std::string, std::string> headers;
  std::map<std::string, std::filesystem::path> header_files;
  std::vector<std::string> harmless_warnings;
};

struct SeriesSettings {
  Milliseconds scrape_interval = 30s;
  std::string cluster_label = "cluster";
  /// By ClusterName, the other values of the label that its series carry.
  std::map<std::string, std::vector<std::string>> cluster_values;
  /// In order of preference.
  std::vector<Dialect> dialects;
  /// False if the site listed the dialects that it has.
  bool detect_dialects = true;
};

struct StoreSettings {
  bool replace_foreign_comments = false;
  Milliseconds wait_for_samples = 10min;
  Milliseconds poll_interval = 2s;
  std::filesystem::path health_file;
  std::optional<bool> take_turns;
};

struct Settings {
  ServerSettings server;
  SeriesSettings series;
  StoreSettings store;
  ReportSettings report;
};

/// Where to look for the configuration.
struct ConfigLocation {
  /// From --config, or empty.
  std::filesystem::path given;
  std::filesystem::path slurm_conf;
  unsigned slurm_user = 0;

  [[nodiscard]] std::filesystem::path beside_slurm_conf() const {
    return slurm_conf.parent_path() / "jobsum.toml";
  }
  /// The file that was named, whether or not it exists, or else the first of the usual ones that does.
  [[nodiscard]] std::optional<std::filesystem::path> find() const;
};

/// Throws Error, naming the file and line.
[[nodiscard]] Settings load_settings(const ConfigLocation& location);
/// For commands that can do without Prometheus: the file and its URL may be missing. Throws Error.
[[nodiscard]] Settings load_optional_settings(const ConfigLocation& location);
/// Paths in the text are relative to that file.
[[nodiscard]] Settings parse_settings(std::string_view text, const std::filesystem::path& file);

/// The file's one line. Throws Error.
[[nodiscard]] std::string read_secret(const std::filesystem::path& file);
[[nodiscard]] std::string without_password(std::string_view url);

}  // namespace jobsum
