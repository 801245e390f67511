#include "turn.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <mutex>
#include <thread>

namespace jobsum::slurm {
namespace {

/// Workers look back one day.
constexpr auto kContestedFor = 25h;
constexpr Milliseconds kCycle = 1s;
constexpr Milliseconds kSlot = kCycle / 4;
/// What is left of a slot after the last write is for the commit, and for clocks that differ.
constexpr Milliseconds kLatestBeginning = 100ms;
constexpr Milliseconds kLastWrite = 150ms;

/// The threads of a process never write the same run, so they share the lock, but only for so long.
constexpr auto kSharedFor = 500ms;
/// Anyone on the host could hold the lock, so it may delay a write but not prevent it.
constexpr auto kLockPatience = 10s;

/// An abstract socket's name needs no file that several users can write, and is freed with its process.
std::shared_ptr<Descriptor> try_host_lock() {
  auto lock = std::make_shared<Descriptor>(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket");
  const std::string name = "jobsum " + local_cluster().state_save_location.string();
  sockaddr_un address{AF_UNIX, {}};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return bind(lock->get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? lock : nullptr;
}

std::shared_ptr<Descriptor> await_host_lock() {
  using Clock = std::chrono::steady_clock;
  static std::mutex mutex;
  static std::weak_ptr<Descriptor> held;
  static Clock::time_point taken;
  static bool stuck = false;
  for (const auto deadline = Clock::now() + kLockPatience;; std::this_thread::sleep_for(1ms)) {
    const std::lock_guard guard(mutex);
    if (auto lock = held.lock(); lock && Clock::now() < taken + kSharedFor) return lock;
    if (auto lock = try_host_lock()) {
      held = lock;
      taken = Clock::now();
      stuck = false;
      return lock;
    }
    stuck = stuck || Clock::now() > deadline;
    if (stuck) return nullptr;
  }
}

/// Returns when the slot began.
Instant await_slot(Writer writer) {
  for (;;) {
    const Instant now = current_time();
    const Milliseconds into = (now.time_since_epoch() - kSlot * static_cast<int>(writer)) % kCycle;
    if (into < kLatestBeginning) return now - into;
    std::this_thread::sleep_for(kCycle - into);
  }
}

}  // namespace

Turn::Turn(std::optional<Writer> writer, Time latest_end) {
  if (!writer) return;
  // On a compute node a job could hold the lock, and only one worker runs there.
  if (writer != Writer::spank) host_lock_ = await_host_lock();
  if (latest_end > current_time() - kContestedFor) until_ = await_slot(*writer) + kLastWrite;
}

}  // namespace jobsum::slurm
