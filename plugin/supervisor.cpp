#include "supervisor.hpp"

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

namespace jobsum::plugin {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kFirstPause = 500ms;
constexpr std::chrono::milliseconds kLongestPause = 1min;
constexpr std::size_t kLongestLine = 4096;

/// Killing is safe: an open transaction rolls back, and the next worker finds the runs again.
int end_child(pid_t pid) {
  int status = 0;
  kill(pid, SIGKILL);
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

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{-1, -1};
  const Descriptor first(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, "make a pipe");
  const Descriptor second(ends[1], "make a pipe");
  output = above_standard_streams(first);
  input = above_standard_streams(second);
}

Supervisor::Supervisor(WorkerLaunch worker, int doorbell)
    : worker_(std::move(worker)), stop_(eventfd(0, EFD_CLOEXEC), "make an eventfd") {
  worker_.input = doorbell;
  // The thread inherits a full mask, so that the daemon's signals go to the daemon's threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
      &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
  thread_ = std::thread(&Supervisor::supervise, this);
}

Supervisor::~Supervisor() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

void Supervisor::supervise() noexcept {
  for (auto pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const auto began = std::chrono::steady_clock::now();
    try {
      run_worker();
    } catch (const std::exception& error) {
      slurm_error("jobsum: %s", error.what());
    }
    if (std::chrono::steady_clock::now() - began > 10 * kFirstPause) pause = kFirstPause;
    if (stops_within(pause)) return;
  }
}

void Supervisor::run_worker() {
  end_predecessor();
  Pipe messages;
  worker_.errors = messages.input.get();
  const pid_t pid = launch(worker_);
  messages.input = {};
  relay(messages.output.get());
  const int status = end_child(pid);
  if (stops_within(0ms)) return;
  slurm_error("jobsum: the worker ended with %s %d, and will be started again",
              WIFSIGNALED(status) ? "signal" : "status",
              WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

void Supervisor::relay(int messages) const {
  std::array<pollfd, 2> watched{{{messages, POLLIN, 0}, {stop_.get(), POLLIN, 0}}};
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

bool Supervisor::stops_within(std::chrono::milliseconds time) const {
  pollfd watched{stop_.get(), POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(time.count())) > 0;
}

}  // namespace jobsum::plugin
