#include "support/exporter.hpp"

#include <csignal>
#include <set>

#include "jobsum/core/text.hpp"
#include "support/checks.hpp"

namespace jobsum::test {
namespace {

ScrapedSample parse_scraped_line(const std::string& line) {
  ScrapedSample sample;
  std::size_t at = line.find_first_of("{ ");
  sample.name = line.substr(0, at);
  while (line.at(at) == '{' || line.at(at) == ',') {
    const std::size_t equals = line.find("=\"", at);
    if (equals == std::string::npos) throw std::runtime_error("malformed sample: " + line);
    std::string& value = sample.labels[line.substr(at + 1, equals - at - 1)];
    for (at = equals + 2; line.at(at) != '"'; ++at) {
      const bool escaped = line[at] == '\\';
      if (escaped) ++at;
      value += escaped && line.at(at) == 'n' ? '\n' : line.at(at);
    }
    ++at;
  }
  sample.value = std::stod(line.substr(line.at(at) == '}' ? at + 1 : at));
  return sample;
}

}  // namespace

std::string exporter_program(const std::string& kind) {
  return std::filesystem::path(jobsum_program()).replace_filename("jobsum-" + kind + "-exporter");
}

Scrape::Scrape(std::string exposition) : text(std::move(exposition)) {
  std::set<std::pair<std::string, LabelValues>> seen;
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with('#')) continue;
    samples.push_back(parse_scraped_line(std::string(line)));
    if (!seen.emplace(samples.back().name, samples.back().labels).second)
      throw std::runtime_error("a series occurs twice: " + std::string(line));
  }
}

std::vector<ScrapedSample> Scrape::all(const std::string& name, const LabelValues& labels) const {
  std::vector<ScrapedSample> found;
  std::ranges::copy_if(samples, std::back_inserter(found), [&](const ScrapedSample& sample) {
    return sample.name == name && std::ranges::all_of(labels, [&](const auto& wanted) {
             const auto label = sample.labels.find(wanted.first);
             return (label == sample.labels.end() ? "" : label->second) == wanted.second;
           });
  });
  return found;
}

std::optional<double> Scrape::value(const std::string& name, const LabelValues& labels) const {
  const std::vector<ScrapedSample> found = all(name, labels);
  if (found.size() > 1) throw std::runtime_error("several samples of " + name + " match in:\n" + text);
  return found.empty() ? std::nullopt : std::optional(found.front().value);
}

std::vector<std::string> Scrape::objections() const {
  const Finished check = run({"promtool", "check", "metrics"}, text);
  const std::string said = check.out + check.err;
  const std::vector<std::string_view> lines = split(said, "\n");
  return {lines.begin(), lines.end()};
}

Scrape scrape_url(const std::string& url, const Words& curl_options) {
  const Words curl{"curl", "--disable", "-sS", "--fail-with-body", "--compressed", "--noproxy",
                   "*",    "-m",        "60"};
  return Scrape(run(curl + curl_options + Words{url}).checked());
}

RunningExporter::RunningExporter(const Words& command)
    : process_(command + Words{"--web.listen-address=127.0.0.1:0"}) {
  const bool listens = eventually(
      [&] {
        const std::string said = log();
        const std::size_t start = said.find("is listening on http");
        const std::size_t end = said.find("/metrics\n", start);
        if (end != std::string::npos)
          url_ = split(std::string_view(said).substr(start, end - start), " ").back();
        return !url_.empty();
      },
      30s);
  if (!listens) throw std::runtime_error("the exporter did not start: " + log());
}

Finished RunningExporter::stop() {
  kill(pid(), SIGTERM);
  return process_.wait();
}

}  // namespace jobsum::test
