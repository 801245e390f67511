#pragma once
#include <span>

#include "jobsum/config/dialect.hpp"
#include "jobsum/core/run.hpp"
#include "jobsum/prometheus/series.hpp"

// No selector names the cluster: that label may be absent or hold something else, so the client decides.
namespace jobsum::prometheus {

/// The metric `up`.
[[nodiscard]] Selector any_target();
[[nodiscard]] Matcher metric_matcher(std::span<const std::string> metrics);
/// The runs' ids and SLUIDs, as a pattern.
[[nodiscard]] std::string id_pattern(std::span<const Run* const> runs);
/// Those of the dialect's metrics whose job label, if they have one, holds one of the ids.
[[nodiscard]] Selector dialect_selector(const Dialect& dialect, std::span<const std::string> metrics,
                                        const std::string& ids);
[[nodiscard]] Selector owner_selector(const Ownership& owner, const std::string& ids);
/// The metrics of which a device that is seen at all has one.
[[nodiscard]] std::vector<std::string> key_metrics(const Dialect& dialect);
/// With no instances, the selector stays as it is.
[[nodiscard]] Selector on_instances(Selector selector, std::span<const std::string> instances);

}  // namespace jobsum::prometheus
