#pragma once
#include <array>
#include <span>
#include <vector>

#include "jobsum/core/samples.hpp"
#include "jobsum/core/summary.hpp"

namespace jobsum {

inline constexpr std::size_t kBuckets = 32;

/// One device's use over a run, in equal spans of time. NaN where it was not seen.
struct Trace {
  std::array<float, kBuckets> used;
  /// 0 if it is unknown, and then the trace counts for nothing.
  float capacity = 0;
};

enum class Folding { mean, peak };

class TraceBuilder {
 public:
  TraceBuilder(const Window& run, Folding folding) : run_(run), folding_(folding) {}

  /// The value held throughout that span.
  void add(const Window& span, double value);
  /// Each sample holds until halfway to its neighbours, but not across a gap.
  void add(std::span<const Sample> samples, Milliseconds interval);
  [[nodiscard]] Trace finish(Figure capacity) const;

 private:
  Window run_;
  Folding folding_;
  std::array<double, kBuckets> values_{};
  std::array<double, kBuckets> weights_{};
};

/// The devices together, in whole percent, in as many buckets as asked: a power of two.
[[nodiscard]] std::vector<Figure> combine(std::span<const Trace* const> traces, std::size_t buckets,
                                          Folding folding);

}  // namespace jobsum
