#pragma once
#include <map>
#include <span>

#include "device_streams.hpp"
#include "jobsum/prometheus/api.hpp"

// What the server's own `up` series tell.
namespace jobsum::prometheus {

struct ScrapeQuestion {
  Finding* finding;
  Window run;
};

/// Gives each finding its exporter's successful scrapes within the run, and the interval if it has none.
void add_scrapes(Api& api, std::vector<ScrapeQuestion> questions, std::string_view cluster_label,
                 Milliseconds usual_interval);

/// Does the work of SampleSource::ingested_until.
[[nodiscard]] std::map<std::string, Instant> latest_scrapes(Api& api, std::span<const std::string> hosts,
                                                            const Window& window);

}  // namespace jobsum::prometheus
