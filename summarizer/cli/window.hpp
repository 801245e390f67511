#pragma once
#include <fmt/format.h>

#include <string>

#include "jobsum/core/error.hpp"
#include "jobsum/core/time.hpp"

namespace jobsum::cli {

/// The ends that --since and --until select, both included. Without --since it reaches back by `span`.
[[nodiscard]] inline Window window_of(const std::string& since_text, const std::string& until_text,
                                      Seconds span) {
  const Time now = whole_seconds(current_time());
  const Time until = std::min(now, parse_time(until_text, now));
  const Time since = since_text.empty() ? until - span : parse_time(since_text, now);
  if (since > until) {
    throw UsageError(
        fmt::format("--since {} lies after the window's end, {}", format_time(since), format_time(until)),
        Hint{"give a time in the past, before --until"});
  }
  return {std::max(since, Time{}) - 1s, until};
}

}  // namespace jobsum::cli
