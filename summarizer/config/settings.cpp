#include "jobsum/config/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dialect_reader.hpp"
#include "jobsum/core/file.hpp"
#include "jobsum/core/text.hpp"
#include "report_reader.hpp"
#include "trust.hpp"

namespace jobsum {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSystemFile = "/etc/jobsum/jobsum.toml";

bool is_one_line(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char byte) { return byte < ' '; });
}

std::size_t after_scheme(std::string_view url) {
  const std::size_t mark = url.find("://");
  return mark == std::string_view::npos ? 0 : mark + 3;
}

/// Such a slash ends the host's name early, so a part of the password would be looked up and shown as one.
void check_password(Section& section, const std::string& key, std::string_view url) {
  if (url.find('@', url.find('/', after_scheme(url))) != std::string_view::npos) {
    throw section.error(key, "has an @ after a /",
                        Hint{"in a password write / as %2F, and in a path @ as %40"});
  }
}

void read_url(Section& section, std::string& url) {
  section.read("url", url);
  if (!section.has("url")) return;
  while (url.ends_with('/')) url.pop_back();
  const std::string lower = lower_case(url);
  if (!(lower.starts_with("http://") || lower.starts_with("https://")) || !is_one_line(url) ||
      url.find_first_of(" ?#") != std::string::npos) {
    throw section.error("url", "is not the address of a server",
                        Hint{R"(write it like "http://prometheus:9090" or "https://metrics/prefix")"});
  }
  check_password(section, "url", url);
  if (url.ends_with("/api/v1")) url.resize(url.rfind("/api/v1"));
}

template <typename Value>
void read_headers(Section& section, const std::string& key, std::map<std::string, Value>& headers) {
  section.read(key, headers);
  for (const auto& [name, value] : headers) {
    if (name.empty() || name.find_first_of(": ") != std::string::npos ||
        !is_one_line(name + std::string(value))) {
      throw section.error(key, "holds something that is not an HTTP header",
                          Hint{R"(write it like { X-Scope-OrgID = "hpc" })"});
    }
  }
}

void read_server(Section& section, ServerSettings& server) {
  read_url(section, server.url);
  section.read("timeout", server.timeout);
  section.read("remote_read", server.remote_read);
  section.read("proxy", server.proxy);
  check_password(section, "proxy", server.proxy);
  section.read("ca_file", server.ca_file);
  section.read("cert_file", server.cert_file);
  section.read("key_file", server.key_file);
  section.read("username", server.username);
  section.read("password_file", server.password_file);
  section.read("bearer_token_file", server.bearer_token_file);
  read_headers(section, "headers", server.headers);
  read_headers(section, "header_files", server.header_files);
  section.read("harmless_warnings", server.harmless_warnings);
  if (section.has("password_file") && server.username.empty()) {
    throw section.error("password_file", "needs a user", Hint{"set prometheus.username"});
  }
  if (section.has("key_file") && server.cert_file.empty()) {
    throw section.error("key_file", "needs a certificate", Hint{"set prometheus.cert_file"});
  }
  if (section.has("username") && section.has("bearer_token_file")) {
    throw section.error("bearer_token_file", "cannot go with a username", Hint{"remove one of the two"});
  }
}

void read_series(Section& section, SeriesSettings& series) {
  section.read("scrape_interval", series.scrape_interval);
  section.read("cluster_label", series.cluster_label);
  check_name(section, "cluster_label", series.cluster_label);
  section.read("cluster_values", series.cluster_values);

  std::vector<std::string> names;
  section.read("dialects", names);
  if (names.empty()) return;
  std::vector<Dialect> listed;
  for (const std::string& name : names) {
    const auto dialect = std::ranges::find(series.dialects, name, &Dialect::name);
    if (dialect == series.dialects.end()) {
      throw section.error("dialects", fmt::format("names \"{}\", which is no dialect", excerpt(name)),
                          Hint{"docs/dialects.md lists them"});
    }
    listed.push_back(*dialect);
  }
  series.dialects = std::move(listed);
  series.detect_dialects = false;
}

void read_store(Section& section, StoreSettings& store) {
  section.read("replace_foreign_comments", store.replace_foreign_comments);
  section.read("wait_for_samples", store.wait_for_samples);
  section.read("poll_interval", store.poll_interval);
  section.read("health_file", store.health_file);
  section.read("take_turns", store.take_turns);
}

Settings read_tables(std::string_view text, const fs::path& file) {
  Settings settings;
  Section::parse(text, file, [&](Section& top) {
    settings.series.dialects = read_dialects(top);
    top.table("prometheus", [&](Section& section) {
      read_server(section, settings.server);
      read_series(section, settings.series);
    });
    top.table("store", [&](Section& section) { read_store(section, settings.store); });
    settings.report = read_report_settings(top);
  });
  return settings;
}

std::string read_configuration(const fs::path& file, const ConfigLocation& location) {
  refuse_untrusted(file, location);
  return read_small_file(file, Hint{"check the configuration's path and permissions"});
}

}  // namespace

std::optional<fs::path> ConfigLocation::find() const {
  if (!given.empty()) return given;
  if (const char* named = std::getenv("JOBSUM_CONFIG"); named != nullptr && *named != '\0') return named;
  for (const fs::path& usual : {beside_slurm_conf(), fs::path(kSystemFile)}) {
    std::error_code unreadable;
    if (usual.has_parent_path() && fs::exists(usual, unreadable)) return usual;
  }
  return std::nullopt;
}

Settings load_settings(const ConfigLocation& location) {
  const auto file = location.find();
  if (!file) {
    throw Error(fmt::format("there is no configuration at {} or {}", location.beside_slurm_conf().string(),
                            kSystemFile),
                Hint{R"(create one with the two lines [prometheus] and url = "http://HOST:9090")"});
  }
  return parse_settings(read_configuration(*file, location), *file);
}

Settings load_optional_settings(const ConfigLocation& location) {
  const auto file = location.find();
  return file ? read_tables(read_configuration(*file, location), *file) : Settings{};
}

Settings parse_settings(std::string_view text, const fs::path& file) {
  Settings settings = read_tables(text, file);
  if (settings.server.url.empty()) {
    throw Error(fmt::format("{}: prometheus.url is missing", file.string()),
                Hint{R"(add url = "http://HOST:9090" under [prometheus])"});
  }
  return settings;
}

std::string read_secret(const fs::path& file) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const Hint hint{"it should hold the secret on one line, readable by the user that jobsum runs as"};
  const std::string text = read_small_file(file, hint);
  const std::string_view secret =
      trim(std::string_view(text).substr(text.starts_with(kByteOrderMark) ? 3 : 0));
  if (secret.empty() || !is_one_line(secret))
    throw Error(fmt::format("{} is not one line of text", file.string()), hint);
  return std::string(secret);
}

std::string without_password(std::string_view url) {
  const std::size_t user = after_scheme(url);
  const std::size_t at = url.rfind('@');
  if (at == std::string_view::npos || at < user) return std::string(url);
  return fmt::format("{}***{}", url.substr(0, user), url.substr(at));
}

}  // namespace jobsum
