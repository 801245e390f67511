#include <sys/inotify.h>

#include "jobsum/core/state_folder.hpp"
#include "jobsum/log/log.hpp"
#include "jobsum/pipeline/backoff.hpp"
#include "jobsum/pipeline/markers.hpp"
#include "services.hpp"
#include "waiting.hpp"

namespace jobsum::cli {
namespace {

constexpr Milliseconds kFirstPause = 10ms;
constexpr Milliseconds kLongestPause = 10s;

class MarkedWorker {
 public:
  MarkedWorker(const CommonOptions& common, std::string node) : common_(common), node_(std::move(node)) {}

  /// Returns when the folder has no marker left.
  void empty(const std::filesystem::path& folder) {
    // Without it, as when the kernel has none to spare, a new marker only waits for the next try.
    const int watch = inotify_init1(IN_CLOEXEC);
    const Descriptor owner = watch < 0 ? Descriptor() : Descriptor(watch, "watch for markers");
    inotify_add_watch(watch, folder.c_str(), IN_CREATE);
    for (Backoff backoff(kFirstPause, kLongestPause);;) {
      if (drain(watch) == Input::some) backoff.hurry({});
      const bool servers_answer = try_once(live_markers(folder, current_time()));
      if (live_markers(folder, current_time()).empty()) return;
      backoff.postpone(current_time());
      wait_until(current_time() + (servers_answer ? kFirstPause : 1s), {});
      wait_until(backoff.next(), {watch});
    }
  }

 private:
  bool try_once(std::span<const Marker> markers) {
    try {
      if (!store_) store_.emplace("");
      // An hour of retries is long enough for someone to mend the configuration.
      if (!services_ || current_time() > loaded_ + 1s) {
        refuse_untrusted_configuration(common_);
        services_.emplace(common_, "");
        store_->write_as(slurm::Writer::spank, services_->settings.store.take_turns);
        loaded_ = current_time();
      }
      settle_markers(markers, node_, *store_, services_->source, services_->policy(), complaints_,
                     current_time());
      return true;
    } catch (const Error& error) {
      complaints_.say(error.what(), current_time());
      return false;
    }
  }

  const CommonOptions& common_;
  std::string node_;
  std::optional<slurm::Accounting> store_;
  std::optional<Services> services_;
  Instant loaded_;
  Complaints complaints_;
};

}  // namespace

int run_marked_worker(const CommonOptions& common, const WorkerOptions& options) {
  const StateFolder folder(options.state_dir);
  log::also_to_syslog();
  log::also_to_file(folder.path() / "worker.log");
  MarkedWorker worker(common, options.marked_on);
  // A marker that came while the lock was held started no worker, so it looks again after unlocking.
  while (folder.try_lock()) {
    worker.empty(folder.path());
    folder.unlock();
    if (live_markers(folder.path(), current_time()).empty()) break;
  }
  return kDone;
}

}  // namespace jobsum::cli
