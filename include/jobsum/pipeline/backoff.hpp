#pragma once
#include <algorithm>

#include "jobsum/core/time.hpp"

namespace jobsum {

/// When to try something next, with pauses that grow by half each time.
class Backoff {
 public:
  Backoff(Milliseconds first, Milliseconds longest) : first_(first), longest_(longest), pause_(first) {}

  [[nodiscard]] Instant next() const { return next_; }
  /// A time further off than any pause means that the clock was set back.
  [[nodiscard]] bool due(Instant now) const { return now >= next_ || next_ > now + longest_; }

  void postpone(Instant now) {
    next_ = now + std::min(pause_, longest_);
    pause_ = std::min(pause_ * 3 / 2, longest_);
  }

  /// Brings the next try forward to that time, and starts again with short pauses.
  void hurry(Instant time) {
    next_ = std::min(next_, time);
    pause_ = first_;
  }

 private:
  Milliseconds first_;
  Milliseconds longest_;
  Milliseconds pause_;
  Instant next_;
};

}  // namespace jobsum
