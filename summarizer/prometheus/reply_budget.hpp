#pragma once
#include "jobsum/prometheus/series.hpp"

namespace jobsum::prometheus {

/// Counts what one reply has unpacked to.
class ReplyBudget {
 public:
  void add_samples(std::size_t count) {
    if ((samples_ += count) > kMaxReplySamples)
      throw TooLarge("a reply from Prometheus holds too many samples");
  }
  void add_label() {
    if (++labels_ > kMaxReplyLabels) throw TooLarge("a reply from Prometheus holds too many series");
  }

 private:
  std::size_t samples_ = 0;
  std::size_t labels_ = 0;
};

}  // namespace jobsum::prometheus
