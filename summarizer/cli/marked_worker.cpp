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
/// Starting a worker costs several times what a job does, so it stays this long for the next of a burst.
constexpr Milliseconds kLinger = 1s;
/// And it rests this long for each marker but the first, so that a burst's jobs share their calls to
/// slurmdbd.
constexpr Milliseconds kRestPerMarker = 100ms;
constexpr Milliseconds kLongestRest = 1s;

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
      const std::vector<Marker> markers = live_markers(folder, current_time());
      const bool servers_answer = try_once(markers);
      const Instant tried = current_time();
      if (live_markers(folder, tried).empty()) {
        wait_until(tried + kLinger, {watch});
        if (live_markers(folder, current_time()).empty()) return;
      }
      backoff.postpone(tried);
      const auto rest = std::clamp(kRestPerMarker * (std::ssize(markers) - 1), kFirstPause, kLongestRest);
      wait_until(tried + (servers_answer ? rest : kLongestRest), {});
      wait_until(backoff.next(), {watch});
    }
  }

 private:
  bool try_once(std::span<const Marker> markers) {
    try {
      if (!store_) store_.emplace("");
      load_configuration();
      settle_markers(markers, node_, *store_, services_->source, services_->policy(), complaints_,
                     current_time());
      return true;
    } catch (const Error& error) {
      complaints_.say(error.what(), current_time());
      return false;
    }
  }

  /// An hour of retries is long enough for someone to mend it.
  void load_configuration() {
    std::error_code missing;
    const auto changed =
        std::filesystem::last_write_time(config_location(common_).find().value_or(""), missing);
    if (services_ && changed == loaded_version_) return;
    services_.emplace(common_, "");
    loaded_version_ = changed;
    store_->write_as(slurm::Writer::spank, services_->settings.store.take_turns);
  }

  const CommonOptions& common_;
  std::string node_;
  std::optional<slurm::Accounting> store_;
  std::optional<Services> services_;
  std::filesystem::file_time_type loaded_version_;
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
