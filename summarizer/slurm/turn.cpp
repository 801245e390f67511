#include "turn.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <mutex>
#include <thread>

#include "controller.hpp"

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

/// slurmctld can take 20 s to find that slurmdbd is back.
constexpr auto kControllerPatience = 30s;
/// In a burst its queue is empty only now and then, so the first slot has a few tries. Later ones grow rare,
/// since every node may be asking.
constexpr Milliseconds kFirstPause = 20ms;
constexpr Milliseconds kLongestPause = 4s;

using Clock = std::chrono::steady_clock;

/// An abstract socket's name needs no file that several users can write, and is freed with its process.
std::shared_ptr<Descriptor> try_host_lock() {
  auto lock = std::make_shared<Descriptor>(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket");
  const std::string name = "jobsum " + local_cluster().state_save_location.string();
  sockaddr_un address{AF_UNIX, {}};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return bind(lock->get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? lock : nullptr;
}

std::shared_ptr<Descriptor> await_host_lock() {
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

/// Returns the slot in which slurmctld had nothing more to send.
Instant await_quiet_slot(Writer writer) {
  const auto deadline = Clock::now() + kControllerPatience;
  for (Milliseconds pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const Instant slot = await_slot(writer);
    const Backlog backlog = controller_backlog();
    // A first refusal may come from one that is just restarting.
    if (backlog == Backlog::none || (backlog == Backlog::untold && pause > kFirstPause)) return slot;
    if (Clock::now() > deadline) {
      throw Outage(
          "slurmctld may still be sending slurmdbd these records, and a second writer could end slurmdbd",
          Hint{"try again once `sdiag` answers, and shows an empty DBD Agent queue"});
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace

Turn::Turn(std::optional<Writer> writer, const Run& latest) {
  if (!writer) return;
  const bool contested = latest.end > current_time() - kContestedFor;
  const bool asks = contested && latest.cluster == local_cluster().name;
  // If slurmctld or the lock took too long for the slot, it asks once more. Then the next slot has to do.
  for (int tries = 1;; ++tries) {
    const std::optional<Instant> quiet = asks ? std::optional(await_quiet_slot(*writer)) : std::nullopt;
    // On a compute node a job could hold the lock, and only one worker runs there.
    if (writer != Writer::spank) host_lock_ = await_host_lock();
    if (!quiet || current_time() < *quiet + kLatestBeginning || tries == 2) break;
    host_lock_.reset();
  }
  if (contested) began_ = await_slot(*writer);
}

bool Turn::over() const { return began_ && current_time() >= *began_ + kLastWrite; }

bool Turn::overrun() const { return began_ && current_time() >= *began_ + kSlot; }

}  // namespace jobsum::slurm
