#include "deferred_stop.hpp"

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "jobsum/core/time.hpp"

namespace jobsum::slurm {
namespace {

/// Twice the number of DeferredStop objects, plus kStopAsked.
std::atomic<int> deferrals = 0;
constexpr int kStopAsked = 1;
constexpr int kOneDeferral = 2;

/// Only one caller sees the count reach that value, and no new deferral begins before the process goes on.
void stop_if_free(int now) {
  if (now != kStopAsked) return;
  raise(SIGSTOP);
  deferrals = 0;
}

void catch_stop() {
  struct sigaction action {};
  sigaction(SIGTSTP, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int) {
    const int before = deferrals.fetch_or(kStopAsked);
    if ((before & kStopAsked) == 0) stop_if_free(before | kStopAsked);
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGTSTP, &action, nullptr);
}

}  // namespace

DeferredStop::DeferredStop() {
  static std::once_flag caught;
  std::call_once(caught, catch_stop);
  for (;; std::this_thread::sleep_for(1ms)) {
    int unasked = deferrals & ~kStopAsked;
    if (deferrals.compare_exchange_strong(unasked, unasked + kOneDeferral)) return;
  }
}

DeferredStop::~DeferredStop() { stop_if_free(deferrals -= kOneDeferral); }

}  // namespace jobsum::slurm
