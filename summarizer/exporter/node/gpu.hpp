#pragma once
#include <optional>
#include <string>
#include <vector>

#include "jobsum/exporter/snapshot.hpp"
#include "nvml.hpp"

namespace jobsum::exporter::node {

struct GpuValue {
  Metric metric;
  double value = 0;
  /// Besides those of the GPU and its job.
  Labels labels{};
};

using GpuValues = std::vector<GpuValue>;

/// What NVML said of one card or MIG slice. A name that it did not give is empty.
struct Gpu {
  std::string ordinal;
  std::string minor_number;
  std::string uuid;
  std::string name;
  /// Only of a slice.
  std::string instance;
  /// A card in MIG mode: jobs hold its slices, and not it.
  bool sliced = false;

  GpuValues values;
  /// These belong to the card, whoever holds it.
  GpuValues ecc_errors;
  std::vector<unsigned> pids;
  std::optional<nvml::Status> last_error;

  /// As in the name of an ownership file.
  [[nodiscard]] std::string position() const { return instance.empty() ? ordinal : ordinal + "." + instance; }
  /// Tells it from every other, also after MIG slices were made anew.
  [[nodiscard]] std::string key() const { return position() + "/" + uuid; }

  /// Whether the call succeeded. To lack a feature is no error.
  bool check(nvml::Status status) {
    if (status != nvml::kSuccess && status != nvml::kNotSupported && status != nvml::kFunctionNotFound)
      last_error = status;
    return status == nvml::kSuccess;
  }
};

}  // namespace jobsum::exporter::node
