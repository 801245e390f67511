#include "jobsum/pipeline/worker.hpp"

#include <fmt/format.h>
#include <sys/signalfd.h>

#include <csignal>
#include <fstream>

#include "jobsum/core/replace_file.hpp"
#include "jobsum/core/state_folder.hpp"
#include "jobsum/log/log.hpp"
#include "services.hpp"
#include "waiting.hpp"

namespace jobsum::cli {
namespace {

namespace fs = std::filesystem;

/// How often it looks again at a configuration that was broken from the start, or at a lock that is held.
constexpr auto kPause = 1s;

fs::path state_path(const WorkerOptions& options) {
  if (!options.state_dir.empty()) return options.state_dir;
  if (const char* from_systemd = std::getenv("STATE_DIRECTORY")) return from_systemd;
  const slurm::LocalCluster& cluster = slurm::local_cluster();
  if (access(cluster.state_save_location.c_str(), W_OK) == 0)
    return cluster.state_save_location / "jobsum-service";
  throw UsageError(fmt::format("the worker needs a folder for its state, and cannot write to {}",
                               cluster.state_save_location.string()),
                   Hint{"name one with --state-dir"});
}

Descriptor handle_signals() {
  // A transaction that is cut off rolls back, and the watermark is always behind the work, so it can end at
  // once.
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { _exit(kDone); });
  sigset_t hangup;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &hangup, nullptr);
  return {signalfd(-1, &hangup, SFD_CLOEXEC), "wait for signals"};
}

/// It only saves time, so one that cannot be read is as good as none.
class Watermark {
 public:
  explicit Watermark(const fs::path& folder) : file_(folder / ("watermark." + slurm::local_cluster().name)) {
    if (std::uint32_t seconds = 0; std::ifstream(file_) >> seconds && seconds > kEarliest)
      saved_ = Time(Seconds(seconds));
  }

  [[nodiscard]] std::optional<Time> saved() const { return saved_; }

  void save(Time time) {
    if (saved_ && time >= *saved_ && time < *saved_ + kStep) return;
    replace_file(file_, fmt::format("{}\n", time.time_since_epoch().count()));
    saved_ = time;
  }

 private:
  static constexpr auto kStep = 10s;
  /// Anything earlier is a number cut short.
  static constexpr std::uint32_t kEarliest = 1'000'000'000;

  fs::path file_;
  std::optional<Time> saved_;
};

class Service {
 public:
  Service(const CommonOptions& common, const fs::path& folder, slurm::Writer writer)
      : common_(common), writer_(writer), watermark_(folder), store_("") {
    store_.stay_connected();
  }

  /// A broken configuration leaves the one before it in force.
  void load_configuration() {
    try {
      auto fresh = std::make_unique<Services>(common_, "");
      // A change may give summaries to runs that got none, so without its watermark it looks over the last
      // day.
      std::optional<Time> from = watermark_.saved();
      if (worker_) from = std::min(worker_->watermark(), whole_seconds(current_time()) - 24h);
      worker_.emplace(
          Worker::Setup{store_, fresh->source, fresh->policy(), fresh->settings.store.poll_interval}, from);
      services_ = std::move(fresh);
      store_.write_as(writer_, services_->settings.store.take_turns);
      log::info(fmt::format("summarizing the jobs of cluster {} from {}", store_.cluster(),
                            without_password(services_->settings.server.url)));
    } catch (const Error& error) {
      if (worker_) return log::error(fmt::format("keeping the earlier configuration: {}", error.what()));
      complaints_.say(error.what(), current_time());
    }
  }

  Instant step(bool rung) {
    if (!worker_) load_configuration();
    if (!worker_) return current_time() + kPause;
    if (rung) worker_->ring();
    const Instant next = worker_->step();
    try {
      watermark_.save(worker_->watermark());
      tell_health();
    } catch (const Error& error) {
      complaints_.say(error.what(), current_time());
    }
    return next;
  }

 private:
  void tell_health() {
    const fs::path& file = services_->settings.store.health_file;
    if (file.empty() || std::chrono::abs(current_time() - health_told_) < kPause) return;
    health_told_ = current_time();
    replace_file(file, worker_->health().to_metrics(),
                 writer_ == slurm::Writer::jobcomp ? ".jobcomp" : ".service");
  }

  const CommonOptions& common_;
  slurm::Writer writer_;
  Instant health_told_;
  Watermark watermark_;
  slurm::Accounting store_;
  Complaints complaints_;
  std::unique_ptr<Services> services_;
  std::optional<Worker> worker_;
};

}  // namespace

int run_worker(const CommonOptions& common, const WorkerOptions& options) {
  const Descriptor hangups = handle_signals();
  const int doorbell = options.doorbell ? STDIN_FILENO : -1;
  const StateFolder folder(state_path(options));
  // The worker of a controller that is being replaced may hold the lock for a moment longer.
  while (!folder.try_lock()) {
    if (!options.doorbell) {
      throw Error(fmt::format("another worker is using {}", folder.path().string()),
                  Hint{"one is enough; or name another --state-dir"});
    }
    wait_until(current_time() + kPause / 10, {});
    if (drain(doorbell) == Input::closed) return kDone;
  }

  Service service(common, folder.path(), options.doorbell ? slurm::Writer::jobcomp : slurm::Writer::service);
  for (Input rings = Input::none; rings != Input::closed; rings = drain(doorbell)) {
    if (drain(hangups.get()) == Input::some) service.load_configuration();
    wait_until(service.step(rings == Input::some), {hangups.get(), doorbell});
  }
  return kDone;
}

}  // namespace jobsum::cli
