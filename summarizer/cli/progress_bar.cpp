#include "progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "jobsum/core/time.hpp"

namespace jobsum::cli {

ProgressBar::ProgressBar()
    : on_terminal_(isatty(STDERR_FILENO) == 1), began_(std::chrono::steady_clock::now()) {}

void ProgressBar::show(long runs_done, double share_done) {
  constexpr int kWidth = 24;
  if (!on_terminal_) return;
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  const double share = std::clamp(share_done, 0.0, 1.0);
  const std::string left = share > 0 ? format_duration(seconds * (1 - share) / share) : "--:--:--";
  std::fflush(stdout);
  fmt::print(stderr, "\r[{:<{}}] {:3.0f}%  {} runs  {:.0f} runs/s  {} left\x1b[K",
             std::string(static_cast<std::size_t>(share * kWidth), '#'), kWidth, 100 * share, runs_done,
             static_cast<double>(runs_done) / seconds, left);
  shown_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(shown_, false)) fmt::print(stderr, "\r\x1b[K");
}

}  // namespace jobsum::cli
