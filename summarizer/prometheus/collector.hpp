#pragma once
#include <map>
#include <unordered_map>

#include "device_streams.hpp"
#include "jobsum/config/settings.hpp"
#include "jobsum/prometheus/node_names.hpp"

namespace jobsum::prometheus {

/// A run that samples are wanted for.
struct Subject {
  /// As the sink knows it.
  std::size_t index;
  const Run* run;
  NodeNames nodes;
};

/// Decides which run and node each series of one dialect belongs to.
class Collector {
 public:
  struct Result {
    std::vector<Finding> findings;
    std::map<std::size_t, Error> failures;
  };

  Collector(std::span<Subject* const> subjects, const Dialect& dialect, const SeriesSettings& settings,
            Site& site, Milliseconds usual_interval);

  /// Takes the replies for one stretch of time, later than the one before. Throws Error past the limit on
  /// memory.
  void add(const std::vector<Series>& series, const std::vector<Series>& owners);
  [[nodiscard]] Result finish() &&;

 private:
  /// A node of the run or, if none fits, a host under its own name.
  struct Place {
    std::string name;
    bool listed = true;
    /// Only for a host that is not listed: two exporters of one kind at one address are two hosts.
    std::string instance;

    // NOLINTNEXTLINE(modernize-use-nullptr,readability-implicit-bool-conversion): misread by clang-tidy 14
    friend auto operator<=>(const Place&, const Place&) = default;
  };
  using Devices = std::map<std::string, DeviceStreams>;
  /// By the value of the cluster label.
  using Candidates = std::map<std::string, Devices>;

  void add_owned(const std::vector<Stream>& streams, const std::vector<Series>& owners);
  void add_held(Subject& subject, const Series& owner, std::span<const Stream* const> streams);
  void keep(Subject& subject, const Stream& stream, const ByQuantity<Samples>& samples);
  [[nodiscard]] std::span<Subject* const> subjects_of(std::string_view job) const;
  [[nodiscard]] std::optional<Place> place(Subject& subject, const Series& series);
  [[nodiscard]] Devices choose(const Run& run, const Place& place, Candidates&& candidates) const;
  void finish_run(const Subject& subject, std::map<Place, Candidates>&& places);

  const Dialect& dialect_;
  const SeriesSettings& settings_;
  Site& site_;
  Milliseconds usual_interval_;
  std::unordered_map<std::string, std::vector<Subject*>> subjects_by_id_;
  std::map<Subject*, std::map<Place, Candidates>> found_;
  std::size_t kept_samples_ = 0;
  Result result_;
};

}  // namespace jobsum::prometheus
