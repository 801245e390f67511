#pragma once
#include <map>
#include <set>
#include <string>

#include "stream.hpp"

namespace jobsum::prometheus {

/// The labels that an exporter's series share with its `up` series.
struct Target {
  std::string instance;
  std::string job;
  std::string cluster;

  Target(const Series& series, std::string_view cluster_label)
      : instance(series.label(kInstanceLabel)),
        job(series.label("job")),
        cluster(series.label(cluster_label)) {}
  // NOLINTNEXTLINE(modernize-use-nullptr,readability-implicit-bool-conversion): misread by clang-tidy 14
  friend auto operator<=>(const Target&, const Target&) = default;
};

/// A device's samples for one run. `samples.interval` is 0 if it could not be measured.
struct Finding {
  std::size_t run = 0;
  DeviceSamples samples;
  std::set<Target> targets;
};

/// Gathers the streams of one device within one run, and joins them so that nothing counts twice.
class DeviceStreams {
 public:
  /// Adds samples of the stream, later than any that it added before. Returns how many it keeps.
  std::size_t add(const Stream& stream, const ByQuantity<std::span<const Sample>>& samples,
                  const Dialect& dialect, Target target);
  void absorb(DeviceStreams&& other);
  [[nodiscard]] const std::string& parent_gpu_id() const { return parent_gpu_id_; }
  [[nodiscard]] Finding join(Milliseconds usual_interval) &&;

 private:
  std::map<std::string, ByQuantity<Samples>> streams_;
  std::set<Target> targets_;
  std::string model_;
  std::string parent_gpu_id_;
};

}  // namespace jobsum::prometheus
