#pragma once
#include <future>
#include <memory>
#include <thread>

#include "jobsum/core/descriptor.hpp"
#include "launch.hpp"

namespace jobsum::plugin {

/// Keeps one worker running, and passes its messages to Slurm's log.
/// A hung mount can make starting or ending a worker take for ever, so both are left to a thread of its own.
class Supervisor {
 public:
  /// The worker's standard input is the doorbell: a pipe that closes when this process ends or execs.
  Supervisor(WorkerLaunch worker, const Descriptor& doorbell);
  /// Ends the worker, without waiting for its work. If that takes over two seconds, the thread is left to it.
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  /// Has the worker replaced by this one, and returns at once.
  void replace(WorkerLaunch worker);

 private:
  class Loop;

  std::shared_ptr<Loop> loop_;
  std::future<void> finished_;
  std::thread thread_;
};

struct Pipe {
  Pipe();

  Descriptor output;
  Descriptor input;
};

}  // namespace jobsum::plugin
