#pragma once
#include <map>
#include <string>
#include <vector>

#include "device_figures.hpp"

namespace jobsum {

/// Builds one run's summary from its devices, as their samples arrive.
class RunReducer {
 public:
  explicit RunReducer(const Run& run) : run_(&run) {}

  void take(const DeviceSamples& samples);
  /// Whether another exporter could add something.
  [[nodiscard]] bool wants(DeviceKind kind) const;
  [[nodiscard]] bool empty() const { return cgroups_.empty() && gpus_.empty(); }
  /// The hosts whose last samples for the run may not have arrived, each with the time that they must reach.
  [[nodiscard]] std::map<std::string, Instant> hosts_in_doubt() const;
  [[nodiscard]] Summary summary() const;

 private:
  struct Device : DeviceFigures {
    std::string gpu_id;
    std::string scraped_host;
    Instant last_seen;
    Milliseconds interval{};
  };
  using Devices = std::vector<Device>;
  struct Host {
    bool listed = true;
    /// What each exporter saw of it.
    std::map<std::size_t, Devices> by_rank;
  };
  using Hosts = std::map<std::string, Host>;
  /// By the name that the summary gives the node.
  using Chosen = std::map<std::string, const Devices*>;

  [[nodiscard]] Chosen choose(const Hosts& hosts) const;
  [[nodiscard]] Node node_figures(const std::string& name, const Device& cgroup) const;
  [[nodiscard]] std::size_t expected_gpus() const;

  const Run* run_;
  Hosts cgroups_;
  Hosts gpus_;
};

}  // namespace jobsum
