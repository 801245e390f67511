#pragma once
#include <functional>
#include <map>
#include <vector>

#include "jobsum/core/ports.hpp"

// The pipeline's ports in memory, for rules that span hours and for faults on demand.
namespace jobsum::test {

inline constexpr Time kStart{Seconds(1'700'000'000)};

/// A completed run on node "n1", with 4 CPUs and 8 GiB.
[[nodiscard]] Run make_run(std::uint32_t id, Time start, Seconds length);
/// Samples every 30 s from `first` seconds after kStart until `last`, of a function of those seconds.
[[nodiscard]] Samples every_30s(int first, int last, const std::function<double(double)>& value);
/// Two busy CPUs of four, and 1 GiB of 8, over those seconds after kStart.
[[nodiscard]] DeviceSamples make_cgroup(const std::string& node, int first, int last);
/// Half of 80 GiB.
[[nodiscard]] DeviceSamples make_gpu(const std::string& node, const std::string& id, Samples utilization);

class MemorySource final : public SampleSource {
 public:
  void read(std::span<const Run* const> runs, SampleSink& sink) override;
  [[nodiscard]] std::map<std::string, Instant> ingested_until(std::span<const std::string> hosts,
                                                              const Window& window) override;

  /// By job id.
  std::multimap<std::uint32_t, DeviceSamples> devices;
  std::map<std::uint32_t, std::string> failures;
  std::map<std::string, Instant> ingested;
  bool down = false;
  /// By job id.
  std::map<std::uint32_t, int> reads;
  /// Called for each run.
  std::function<void()> on_read = [] {};
};

/// It knows no other cluster and no other name of any node.
class LoneCluster final : public Site {
 public:
  const std::vector<std::string>& clusters() override { return none_; }
  const std::vector<std::string>& aliases(const std::string& /*node*/) override { return none_; }
  bool has_node(const std::string& /*name*/) override { return false; }

 private:
  std::vector<std::string> none_;
};

class MemoryStore final : public JobStore {
 public:
  [[nodiscard]] std::vector<Run> ended_in(const Window& window) override;
  [[nodiscard]] std::vector<Run> find(std::span<const JobId> ids) override;
  void write(std::span<Write> writes) override;

  std::vector<Run> runs;
  bool down = false;
  int written = 0;
  int readings = 0;

 private:
  std::vector<Run> select(const std::function<bool(const Run&)>& wanted);
};

}  // namespace jobsum::test
