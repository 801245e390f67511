#pragma once
#include <chrono>

namespace jobsum::cli {

/// One line on standard error, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar();

  void show(long runs_done, double share_done);
  /// Makes way for other output.
  void clear();

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point began_;
};

}  // namespace jobsum::cli
