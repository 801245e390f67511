#pragma once
#include <string>
#include <vector>

#include "jobsum/config/dialect.hpp"
#include "jobsum/prometheus/series.hpp"

namespace jobsum::prometheus {

/// One device as one scrape target reports it: the series that differ only in the metric, as quantities.
/// Replicas of a server, and labels that change, give one device several streams.
struct Stream {
  /// One of its series, for the labels.
  const Series* example = nullptr;
  /// Its labels as one text.
  std::string key;
  /// Empty unless it is a GPU.
  std::string gpu_id;
  /// Where it is a slice, the id of the whole GPU.
  std::string parent_gpu_id;
  /// Without impossible values.
  ByQuantity<Samples> samples;
};

/// The streams point into the series.
[[nodiscard]] std::vector<Stream> to_streams(const Dialect& dialect, const std::vector<Series>& series);

}  // namespace jobsum::prometheus
