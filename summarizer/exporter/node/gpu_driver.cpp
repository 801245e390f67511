#include "gpu_driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <utility>

#include "jobsum/log/log.hpp"

namespace jobsum::exporter::node {

GpuSurvey GpuDriver::ask() {
  const auto failure = [](std::string_view action, nvml::Status status) {
    return GpuSurvey{
        .driver = GpuSurvey::Driver::failing,
        .problem = fmt::format("NVML cannot {} (error {}); check that nvidia-smi works", action, status)};
  };
  if (!library_) {
    // It is never unloaded, since it starts threads of its own.
    void* handle = dlopen(options_.library.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) return {.problem = dlerror()};
    library_ = nvml::Library{handle};
  }
  if (!reader_) {
    if (const nvml::Status status = library_->init(); status != nvml::kSuccess)
      return failure("start", status);
    reader_.emplace(*library_, options_.profile);
  }
  unsigned cards = 0;
  if (const nvml::Status status = library_->count(&cards); status != nvml::kSuccess) {
    reader_.reset();
    library_->shutdown();
    return failure("count the GPUs", status);
  }
  return {GpuSurvey::Driver::working, cards, reader_->read(cards)};
}

GpuSurvey GpuDriver::survey() {
  // Well within Prometheus's default timeout of 10 s.
  constexpr std::chrono::seconds kPatience(4);
  const auto is_done_within = [this](std::chrono::seconds time) {
    return pending_.wait_for(time) == std::future_status::ready;
  };
  GpuSurvey result{.driver = GpuSurvey::Driver::failing,
                   .problem = "NVML does not answer; check that nvidia-smi works"};
  if (!pending_.valid() || is_done_within({})) {
    pending_ = std::async(std::launch::async, &GpuDriver::ask, this);
    if (is_done_within(kPatience)) result = pending_.get();
  }
  if (std::exchange(logged_problem_, result.problem) == result.problem) return result;
  if (result.driver == GpuSurvey::Driver::working) {
    log::info(fmt::format("GPUs that NVML finds: {}", result.cards));
  } else if (result.driver == GpuSurvey::Driver::absent) {
    log::info("no GPU metrics: " + result.problem);
  } else {
    log::warning("no GPU metrics: " + result.problem);
  }
  return result;
}

}  // namespace jobsum::exporter::node
