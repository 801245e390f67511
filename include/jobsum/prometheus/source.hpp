#pragma once
#include <memory>

#include "jobsum/config/settings.hpp"
#include "jobsum/core/ports.hpp"
#include "jobsum/prometheus/api.hpp"

namespace jobsum::prometheus {

class Presence;

/// Finds each run's samples, in whichever dialects the server holds.
class Source final : public SampleSource {
 public:
  Source(const Settings& settings, Site& site);
  ~Source() override;

  void read(std::span<const Run* const> runs, SampleSink& sink) override;
  [[nodiscard]] std::map<std::string, Instant> ingested_until(std::span<const std::string> hosts,
                                                              const Window& window) override;

 private:
  SeriesSettings settings_;
  Site& site_;
  Api api_;
  std::unique_ptr<Presence> presence_;
  /// For each dialect, the scrape interval as last measured.
  std::vector<Milliseconds> intervals_;
};

}  // namespace jobsum::prometheus
