#pragma once
#include <algorithm>

#include "jobsum/core/time.hpp"

namespace jobsum {

/// Cuts a window, oldest part first, into slices that each hold a few thousand ended runs.
/// slurmdbd can neither count records nor send them in pages, so each slice's yield sizes the next.
class Slices {
 public:
  explicit Slices(const Window& window) : rest_(window) {}

  [[nodiscard]] bool done() const { return rest_.length() <= 0ms; }
  [[nodiscard]] Window next() const { return {rest_.after, std::min(rest_.after + length_, rest_.until)}; }

  /// Moves past the slice that `next` gave.
  void advance(std::size_t runs_found) {
    rest_.after = next().until;
    const Seconds fitting = length_ * kRunsWanted / std::max(1L, static_cast<long>(runs_found));
    length_ = std::clamp(fitting, 1s, std::min(2 * length_, kLongest));
  }

 private:
  static constexpr long kRunsWanted = 2000;
  /// Bounds the slice in which a quiet time turns into a busy one.
  static constexpr Seconds kLongest = 2h;

  Window rest_;
  Seconds length_ = 10min;
};

}  // namespace jobsum
