#pragma once
#include <map>
#include <span>
#include <string>
#include <vector>

#include "jobsum/core/error.hpp"
#include "jobsum/core/run.hpp"
#include "jobsum/core/samples.hpp"

// Where the outside world begins: Slurm's accounting, and the server that holds the samples.
namespace jobsum {

/// A new comment for an ended run, to be stored only if the record still holds `run->comment`.
struct Write {
  /// It is too early while Slurm is still changing the record.
  enum class Result : std::uint8_t { failed, stored, overtaken, too_early };

  const Run* run = nullptr;
  std::string comment;
  Result result = Result::failed;
  /// Why it failed or, if it was overtaken, the comment that someone else stored first.
  std::string detail;
};

/// One cluster's accounting records. Every call sees the present state, and may throw Outage.
class JobStore {
 public:
  virtual ~JobStore() = default;
  [[nodiscard]] virtual std::vector<Run> ended_in(const Window& window) = 0;
  /// Every run of those jobs, ended or not. The id of an array or het job finds all its parts.
  [[nodiscard]] virtual std::vector<Run> find(std::span<const JobId> ids) = 0;
  /// Sets each write's result. "Stored" means that the value was read back after the commit.
  virtual void write(std::span<Write> writes) = 0;
};

/// Takes samples for the runs given to SampleSource::read, which it knows by their index.
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  /// Whether to ask one more exporter about that run.
  [[nodiscard]] virtual bool wants(std::size_t run, DeviceKind kind) const = 0;
  virtual void take(std::size_t run, const DeviceSamples& device) = 0;
  virtual void fail(std::size_t run, const Error& error) = 0;
};

class SampleSource {
 public:
  virtual ~SampleSource() = default;
  /// The runs are of one cluster, and have started and ended. Throws Outage.
  virtual void read(std::span<const Run* const> runs, SampleSink& sink) = 0;
  /// For each host that was scraped within the window, until when all its exporters' samples have arrived.
  [[nodiscard]] virtual std::map<std::string, Instant> ingested_until(std::span<const std::string> hosts,
                                                                      const Window& window) = 0;
};

/// What Slurm knows that helps to tell whose a series is. Asked only when names alone do not tell.
class Site {
 public:
  virtual ~Site() = default;
  /// All clusters in slurmdbd.
  [[nodiscard]] virtual const std::vector<std::string>& clusters() = 0;
  /// The node's other host names and its addresses.
  [[nodiscard]] virtual const std::vector<std::string>& aliases(const std::string& node) = 0;
  /// Whether the cluster has a node of that name.
  [[nodiscard]] virtual bool has_node(const std::string& name) = 0;
};

}  // namespace jobsum
