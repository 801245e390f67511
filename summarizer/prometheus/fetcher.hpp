#pragma once
#include <optional>
#include <span>

#include "collector.hpp"
#include "jobsum/prometheus/api.hpp"

namespace jobsum::prometheus {

/// Fetches one dialect's samples for many runs, in requests that suit the server and bound our memory.
/// What is too large is split by runs, then by hosts, and last by time. Each host's samples reach the sink
/// whole, so only one request's worth, or one host's, is ever held.
class Fetcher {
 public:
  struct Context {
    Api& api;
    Site& site;
    SampleSink& sink;
    const SeriesSettings& settings;
    std::size_t rank;
    /// The dialect's scrape interval, which this keeps up to date.
    Milliseconds& interval;
  };

  explicit Fetcher(const Context& context)
      : context_(context), dialect_(context.settings.dialects.at(context.rank)) {}

  /// Returns whether it found anything.
  bool fetch(std::vector<Subject*> subjects);

 private:
  using Subjects = std::span<Subject* const>;
  /// The instances of one host.
  using Host = std::vector<std::string>;
  /// With none, a request is not narrowed by host.
  using Hosts = std::span<const Host>;

  /// Fetches or fails them all, or returns false to have them split.
  [[nodiscard]] bool settle_runs(Subjects subjects);
  void fetch_hosts(Subjects subject, Hosts hosts);
  [[nodiscard]] bool fetch_at_once(Subjects subjects, Hosts hosts);
  void fetch_in_slices(Subjects subjects, Hosts hosts, long slices);
  [[nodiscard]] Collector::Result collect(Subjects subjects, Hosts hosts, long slices);

  [[nodiscard]] std::vector<Host> list_hosts(Subjects subjects);
  [[nodiscard]] long requests_needed(Subjects subjects, Hosts hosts) const;
  void ask_for_scrapes(Subjects subjects, std::vector<Finding>& findings);
  void deliver(Collector::Result result);

  Context context_;
  const Dialect& dialect_;
  Window whole_window_{};
  /// For a dialect with an owner metric: all its instances.
  std::optional<std::vector<std::string>> instances_;
  bool found_ = false;
  Milliseconds time_lost_{};
  /// Once too much time is lost, the runs that are left fail with this.
  std::optional<Error> given_up_;
};

}  // namespace jobsum::prometheus
