#pragma once
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace jobsum {

using namespace std::chrono_literals;
using Seconds = std::chrono::seconds;
using Milliseconds = std::chrono::milliseconds;
/// As precise as Slurm's records.
using Time = std::chrono::sys_seconds;
/// As precise as Prometheus's samples.
using Instant = std::chrono::sys_time<Milliseconds>;

/// (after, until]: windows that meet share no instant.
struct Window {
  Instant after;
  Instant until;

  [[nodiscard]] Milliseconds length() const { return until - after; }
  [[nodiscard]] bool contains(Instant time) const { return after < time && time <= until; }
  /// The smallest window that holds both.
  [[nodiscard]] Window joined(const Window& other) const {
    return {std::min(after, other.after), std::max(until, other.until)};
  }
  bool operator==(const Window&) const = default;
};

[[nodiscard]] inline Instant current_time() {
  return std::chrono::floor<Milliseconds>(std::chrono::system_clock::now());
}
[[nodiscard]] inline Time whole_seconds(Instant time) { return std::chrono::floor<Seconds>(time); }
[[nodiscard]] inline double to_seconds(Milliseconds length) {
  return std::chrono::duration<double>(length).count();
}

/// Reads "500ms", "30s", "1m30s", "7d" or "7days".
[[nodiscard]] std::optional<Milliseconds> parse_duration(std::string_view text);
/// Reads "2026-03-01", "2026-03-01T08:00[:00]" (local time), "now", "now-7days" or "7d". Throws UsageError.
[[nodiscard]] Time parse_time(std::string_view text, Time now);
/// Local time, in the form that parse_time reads.
[[nodiscard]] std::string format_time(Time time);
/// As Slurm writes it: "01:04:00", "2-00:00:30".
[[nodiscard]] std::string format_duration(double seconds);

}  // namespace jobsum
