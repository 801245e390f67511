#include "supervisor.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <slurm/spank.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <optional>

namespace jobsum::plugin {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kFirstPause = 500ms;
constexpr std::chrono::milliseconds kLongestPause = 1min;
/// Ending a worker takes milliseconds, unless the kernel holds it.
constexpr std::chrono::milliseconds kPatience = 2s;
constexpr std::size_t kLongestLine = 4096;

/// Killing is safe: an open transaction rolls back, and the next worker finds the runs again.
int end_child(pid_t pid) {
  int status = 0;
  kill(pid, SIGKILL);
  for (auto waited = 0ms; waited < kPatience; waited += 5ms) {
    if (waitpid(pid, &status, WNOHANG) != 0) return status;
    std::this_thread::sleep_for(5ms);
  }
  slurm_error(
      "jobsum: the worker, process %d, was killed but has not ended, and no summaries will be stored until "
      "it has; look for a hung mount",
      pid);
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

/// From 23.11 a reconfigure can exec slurmctld in place, without fini. The worker is then still our child.
void end_predecessor() {
  std::error_code vanished;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", vanished)) {
    std::ifstream children(task.path() / "children");
    for (pid_t pid = 0; children >> pid;) {
      std::string name;
      std::ifstream("/proc/" + std::to_string(pid) + "/comm") >> name;
      if (name == "jobsum" && getsid(pid) == pid) end_child(pid);
    }
  }
}

void log_line(std::string_view line) {
  constexpr std::string_view kName = "jobsum: ";
  if (line.starts_with(kName)) line.remove_prefix(kName.size());
  const bool trouble = line.starts_with("error: ") || line.starts_with("warning: ");
  if (trouble || line.starts_with("info: ")) line.remove_prefix(line.find(' ') + 1);
  (trouble ? slurm_error : slurm_info)("jobsum: %.*s", static_cast<int>(line.size()), line.data());
}

/// A daemon may have closed 0 to 2, and a pipe there would be overwritten while the worker's are set up.
Descriptor above_standard_streams(const Descriptor& end) {
  return {fcntl(end.get(), F_DUPFD_CLOEXEC, 3), "make a pipe"};
}

/// Slurm unloads a plugin after its fini, which would take the code from under a thread that still runs.
void keep_plugin_loaded() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&keep_plugin_loaded), &self) != 0)
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{-1, -1};
  const Descriptor first(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, "make a pipe");
  const Descriptor second(ends[1], "make a pipe");
  output = above_standard_streams(first);
  input = above_standard_streams(second);
}

/// All that the thread uses, since it can outlive the Supervisor.
class Supervisor::Loop {
 public:
  explicit Loop(const Descriptor& doorbell)
      : doorbell_(above_standard_streams(doorbell)),
        new_order_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd") {}

  /// The worker to run from now on, or nothing to end the loop.
  void order(std::optional<WorkerLaunch> worker) {
    const std::lock_guard lock(mutex_);
    ordered_ = std::move(worker);
    eventfd_write(new_order_.get(), 1);
  }

  void run() noexcept;

 private:
  std::optional<WorkerLaunch> take_order() {
    const std::lock_guard lock(mutex_);
    eventfd_t count = 0;
    eventfd_read(new_order_.get(), &count);
    return ordered_;
  }

  void run_worker(WorkerLaunch worker) const;
  /// Returns when the worker closes its end, or a new order comes.
  void relay(int messages) const;
  [[nodiscard]] bool order_comes_within(std::chrono::milliseconds time) const;

  Descriptor doorbell_;
  Descriptor new_order_;
  std::mutex mutex_;
  std::optional<WorkerLaunch> ordered_;
};

Supervisor::Supervisor(WorkerLaunch worker, const Descriptor& doorbell)
    : loop_(std::make_shared<Loop>(doorbell)) {
  loop_->order(std::move(worker));
  std::packaged_task<void()> task([loop = loop_] { loop->run(); });
  finished_ = task.get_future();
  // The thread inherits a full mask, so that the daemon's signals go to the daemon's threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
      &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
  thread_ = std::thread(std::move(task));
}

Supervisor::~Supervisor() {
  loop_->order(std::nullopt);
  if (finished_.wait_for(kPatience) == std::future_status::ready) {
    thread_.join();
    return;
  }
  slurm_error("jobsum: not waiting for a worker that is stuck in starting or ending; look for a hung mount");
  keep_plugin_loaded();
  thread_.detach();
}

void Supervisor::replace(WorkerLaunch worker) { loop_->order(std::move(worker)); }

void Supervisor::Loop::run() noexcept {
  for (auto pause = kFirstPause;;) {
    const auto began = std::chrono::steady_clock::now();
    try {
      auto worker = take_order();
      if (!worker) return;
      run_worker(std::move(*worker));
    } catch (const std::exception& error) {
      slurm_error("jobsum: %s", error.what());
    }
    if (std::chrono::steady_clock::now() - began > 10 * kFirstPause) pause = kFirstPause;
    pause = order_comes_within(pause) ? kFirstPause : std::min(2 * pause, kLongestPause);
  }
}

void Supervisor::Loop::run_worker(WorkerLaunch worker) const {
  end_predecessor();
  Pipe messages;
  worker.input = doorbell_.get();
  worker.errors = messages.input.get();
  const pid_t pid = launch(worker);
  messages.input = {};
  relay(messages.output.get());
  const int status = end_child(pid);
  if (order_comes_within(0ms)) return;
  slurm_error("jobsum: the worker ended with %s %d, and will be started again",
              WIFSIGNALED(status) ? "signal" : "status",
              WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

void Supervisor::Loop::relay(int messages) const {
  std::array<pollfd, 2> watched{{{messages, POLLIN, 0}, {new_order_.get(), POLLIN, 0}}};
  std::array<char, kLongestLine> bytes{};
  std::string unfinished;
  while (poll(watched.data(), watched.size(), -1) > 0 || errno == EINTR) {
    if (watched[1].revents != 0) return;
    if (watched[0].revents == 0) continue;
    const ssize_t count = read(messages, bytes.data(), bytes.size());
    if (count <= 0) return;
    for (const char letter : std::string_view(bytes.data(), count)) {
      if (letter != '\n') unfinished += letter;
      if (letter == '\n' || unfinished.size() == kLongestLine) log_line(std::exchange(unfinished, {}));
    }
  }
}

bool Supervisor::Loop::order_comes_within(std::chrono::milliseconds time) const {
  pollfd watched{new_order_.get(), POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(time.count())) > 0;
}

}  // namespace jobsum::plugin
