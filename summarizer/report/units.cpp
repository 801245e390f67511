#include "units.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "jobsum/core/time.hpp"

namespace jobsum::report {

std::string size_text(Figure bytes) {
  static constexpr std::array kUnits{"B", "KB", "MB", "GB", "TB", "PB"};
  if (!bytes) return "unknown";
  double value = *bytes;
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{}{}", std::round(value * 10) / 10, kUnits.at(unit));
}

std::string time_text(Figure seconds) { return seconds ? format_duration(*seconds) : "unknown"; }

std::string percent_text(Figure percent) {
  if (!percent) return "unknown";
  return *percent > 0 && *percent < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", *percent);
}

std::string energy_text(double joules) {
  const double watt_hours = joules / 3600;
  return watt_hours < 1000 ? fmt::format("{:.1f} Wh", watt_hours)
                           : fmt::format("{:.1f} kWh", watt_hours / 1000);
}

}  // namespace jobsum::report
