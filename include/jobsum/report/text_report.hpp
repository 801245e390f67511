#pragma once
#include <string>

#include "jobsum/core/run.hpp"
#include "jobsum/core/summary.hpp"

namespace jobsum::report {

/// The job's facts, with no figures. A running job's end stands at the present.
[[nodiscard]] std::string describe_job(const Run& run);
/// The overall bars and the figures for each node.
[[nodiscard]] std::string describe_usage(const Run& run, const Summary& summary);

}  // namespace jobsum::report
