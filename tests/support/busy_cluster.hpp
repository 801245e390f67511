#pragma once
#include "support/exporter.hpp"
#include "support/sandbox.hpp"

namespace jobsum::test {

/// A sandbox with a queue that stands still, for the cluster exporter to count.
///
/// node1 and node2, with two GPUs, make partition `main`; node2 and a node that is down make `short`; `shut`
/// is hidden and down. Two jobs run, one of them on a GPU. One waits for its time, one was cancelled, and an
/// array is held. PrivateData hides jobs and partitions.
class BusyCluster : public Sandbox {
 public:
  static constexpr int kHeldTasks = 66;
  static constexpr const char* kArrayName = "a\"b\\c\nd\xff";

  BusyCluster();

  /// Changes slurm.conf, and restarts slurmctld.
  void replace_setting(const std::string& old_text, const std::string& new_text) const;
  /// The exporter's command line. Unless a flag says otherwise, each scrape loads anew.
  [[nodiscard]] Words exporter(const Words& flags = {}, const Words& variables = {}) const;
  /// The number after the first match of that pattern in what sdiag prints.
  [[nodiscard]] double sdiag(const std::string& pattern) const;

  std::string gpu_job;
};

}  // namespace jobsum::test
