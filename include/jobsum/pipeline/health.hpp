#pragma once
#include <string>

#include "jobsum/pipeline/verdict.hpp"

namespace jobsum {

/// How a worker is doing.
struct Health {
  /// The runs that it wrote to or failed on.
  Tally tally;
  Seconds lag{};
  Time last_success;

  /// In Prometheus's text format.
  [[nodiscard]] std::string to_metrics() const;
};

}  // namespace jobsum
