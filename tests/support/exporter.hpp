#pragma once
#include <boost/test/unit_test.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace jobsum::test {

/// Of "node" or "cluster".
[[nodiscard]] std::string exporter_program(const std::string& kind);

using LabelValues = std::map<std::string, std::string>;

struct ScrapedSample {
  std::string name;
  LabelValues labels;
  double value = 0;
};

struct Scrape {
  /// Throws if a line is malformed or a series occurs twice.
  explicit Scrape(std::string exposition);

  /// The samples that have at least those labels. An empty value also matches an absent label.
  [[nodiscard]] std::vector<ScrapedSample> all(const std::string& name, const LabelValues& labels = {}) const;
  /// Of the one such sample. Throws if there are several.
  [[nodiscard]] std::optional<double> value(const std::string& name, const LabelValues& labels = {}) const;
  /// The lines of `promtool check metrics`. Each starts with a metric's name.
  [[nodiscard]] std::vector<std::string> objections() const;

  std::string text;
  std::vector<ScrapedSample> samples;
};

/// Throws unless the status is 200.
[[nodiscard]] Scrape scrape_url(const std::string& url, const Words& curl_options = {});

/// An exporter on a free port of loopback.
class RunningExporter {
 public:
  /// Adds --web.listen-address to the command, and waits until it listens.
  explicit RunningExporter(const Words& command);

  /// Without a path.
  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] Scrape scrape(const Words& curl_options = {}) const {
    return scrape_url(url_ + "/metrics", curl_options);
  }
  [[nodiscard]] pid_t pid() const { return process_.pid(); }
  [[nodiscard]] std::string log() const { return process_.errors_so_far(); }
  /// With SIGTERM.
  Finished stop();

 private:
  Process process_;
  std::string url_;
};

}  // namespace jobsum::test
