#pragma once
#include <string>

#include "jobsum/config/settings.hpp"
#include "jobsum/core/ports.hpp"

namespace jobsum::prometheus {

enum class Whose { own, unknown, foreign };

/// What a value of the cluster label says about a series, for a run of that cluster.
[[nodiscard]] Whose whose_series(std::string_view value, const std::string& cluster,
                                 const SeriesSettings& settings, Site& site);

}  // namespace jobsum::prometheus
