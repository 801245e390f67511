#pragma once
#include <thread>

#include "jobsum/core/descriptor.hpp"
#include "launch.hpp"

namespace jobsum::plugin {

/// Keeps one worker running, from a thread of its own, and passes its messages to Slurm's log.
class Supervisor {
 public:
  /// The worker's standard input is the doorbell: a pipe that closes when this process ends or execs.
  Supervisor(WorkerLaunch worker, int doorbell);
  /// Ends the worker, without waiting for its work.
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

 private:
  void supervise() noexcept;
  void run_worker();
  /// Returns when the worker closes its end, or this is told to stop.
  void relay(int messages) const;
  [[nodiscard]] bool stops_within(std::chrono::milliseconds time) const;

  WorkerLaunch worker_;
  Descriptor stop_;
  std::thread thread_;
};

struct Pipe {
  Pipe();

  Descriptor output;
  Descriptor input;
};

}  // namespace jobsum::plugin
