#pragma once
#include <future>

#include "gpu_reader.hpp"

namespace jobsum::exporter::node {

struct DriverOptions {
  std::string library = "libnvidia-ml.so.1";
  bool profile = true;
};

struct GpuSurvey {
  enum class Driver { absent, failing, working };

  Driver driver = Driver::absent;
  unsigned cards = 0;
  std::vector<Gpu> gpus{};
  /// Why the driver is not working.
  std::string problem{};
};

/// Loads NVML whenever it turns up, and calls it on another thread: a sick GPU can hang any call for good.
class GpuDriver {
 public:
  explicit GpuDriver(DriverOptions options) : options_(std::move(options)) {}

  /// Waits for a few seconds at most, and not at all while an earlier survey still hangs.
  [[nodiscard]] GpuSurvey survey();

 private:
  [[nodiscard]] GpuSurvey ask();

  DriverOptions options_;
  std::optional<nvml::Library> library_;
  /// There while the library is initialized.
  std::optional<GpuReader> reader_;
  std::optional<std::string> logged_problem_;
  std::future<GpuSurvey> pending_;
};

}  // namespace jobsum::exporter::node
