#include "jobsum/core/time.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "jobsum/core/error.hpp"
#include "jobsum/core/text.hpp"

namespace jobsum {
namespace {

constexpr Milliseconds kLongestDuration = std::chrono::years(100);

std::optional<Milliseconds> unit_length(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, Milliseconds>, 6> kUnits{{
      {"ms", 1ms},
      {"s sec secs second seconds", 1s},
      {"m min mins minute minutes", 1min},
      {"h hour hours", 1h},
      {"d day days", 24h},
      {"w week weeks", 7 * 24h},
  }};
  for (const auto& [names, length] : kUnits) {
    if (std::ranges::count(split(names, " "), name) > 0) return length;
  }
  return std::nullopt;
}

std::string_view take_until(std::string_view& text, std::size_t end) {
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(taken.size());
  return trim(taken);
}

std::optional<Time> parse_date(const std::string& text) {
  for (const char* format :
       {"%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S"}) {
    std::tm fields{};
    if (strptime(text.c_str(), format, &fields) != text.c_str() + text.size()) continue;
    const int day = fields.tm_mday;
    fields.tm_isdst = -1;
    const std::time_t time = std::mktime(&fields);
    // mktime would turn 30 February into March, and strptime reads "26" as the year 26.
    if (fields.tm_mday == day && fields.tm_year >= 70) return Time(Seconds(time));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Milliseconds> parse_duration(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  text = trim(text);
  Milliseconds total{};
  do {
    const auto count = parse_number<unsigned>(take_until(text, text.find_first_not_of(kDigits)));
    const auto unit = unit_length(take_until(text, text.find_first_of(kDigits)));
    if (!count || !unit) return std::nullopt;
    total += *count * *unit;
    if (total > kLongestDuration) return std::nullopt;
  } while (!text.empty());
  return total;
}

Time parse_time(std::string_view text, Time now) {
  text = trim(text);
  if (text == "now") return now;
  if (const auto ago = parse_duration(text.starts_with("now-") ? text.substr(4) : text)) {
    return whole_seconds(now - *ago);
  }
  if (const auto date = parse_date(std::string(text))) return *date;
  throw UsageError(fmt::format("\"{}\" is not a time", excerpt(text)),
                   Hint{"write it like 2026-03-01, 2026-03-01T08:00, now-7days or 7d"});
}

std::string format_time(Time time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::localtime(time.time_since_epoch().count()));
}

std::string format_duration(double seconds) {
  const auto whole = static_cast<long>(std::clamp(seconds, 0.0, 1e18));
  const std::string clock = fmt::format("{:02}:{:02}:{:02}", whole / 3600 % 24, whole / 60 % 60, whole % 60);
  return whole < 86'400 ? clock : fmt::format("{}-{}", whole / 86'400, clock);
}

}  // namespace jobsum
