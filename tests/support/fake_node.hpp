#pragma once
#include "support/exporter.hpp"

namespace jobsum::test {

/// The stand-in for NVML, whose answers are lines of text. tests/nvml/stand_in.cpp explains them.
class StandInNvml {
 public:
  StandInNvml();

  [[nodiscard]] std::string flag() const { return "--path.nvml=" + (folder_ / "nvml.so").string(); }
  /// They override earlier lines.
  void answer(const std::string& lines);
  /// With the UUID GPU-<index>, the minor number 3 - index, and 80 GiB of which 1 is used.
  void add_card(int index, int utilization_percent);

 private:
  TemporaryFolder folder_;
  std::string answers_;
};

/// The files of a compute node, for layouts that the host's kernel does not have.
class FakeNode {
 public:
  static constexpr const char* kScope = "system.slice/slurmstepd.scope/";

  FakeNode();

  /// Below it are cgroup/, proc/ and gpustat/.
  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  /// Makes its folders too.
  void put(const std::string& name, std::string_view text) const;
  /// Each has 3 CPUs, used 12.5 s, and holds 1000 bytes of rss, 2000 of cache and 300 of shared memory.
  void add_v1_cgroup(const std::string& path) const;
  void add_v2_cgroup(const std::string& path) const;
  /// In the v2 cgroup at that path.
  void add_process(int pid, const std::string& path, int uid, const std::string& title = "python") const;

  [[nodiscard]] Words command(const Words& flags = {}) const;
  /// By an exporter of its own.
  [[nodiscard]] Scrape scrape_once(const Words& flags = {}) const {
    return RunningExporter(command(flags)).scrape();
  }

  StandInNvml nvml;

 private:
  TemporaryFolder folder_;
};

}  // namespace jobsum::test
