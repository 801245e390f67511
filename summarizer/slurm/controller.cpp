#include "controller.hpp"

#include <atomic>

namespace jobsum::slurm {

void require_a_controller() {
  static std::atomic<unsigned> last_heard = 0;
  const unsigned first = last_heard;
  for (unsigned tried = 0; tried < slurm_conf.control_cnt; ++tried) {
    const unsigned controller = (first + tried) % slurm_conf.control_cnt;
    if (slurm_ping(static_cast<int>(controller)) != SLURM_SUCCESS) continue;
    last_heard = controller;
    return;
  }
  throw controller_failure("a sign of life");
}

Backlog controller_backlog() {
  const auto timed_out = std::chrono::steady_clock::now() + Seconds(slurm_conf.msg_timeout) - 500ms;
  try {
    require_a_controller();
    return ask_for_statistics()->dbd_agent_queue_size > 0 ? Backlog::some : Backlog::none;
  } catch (const Error&) {
    // One that is loading its state takes the connection and is silent. With TLS only the time tells that.
    return std::chrono::steady_clock::now() > timed_out ? Backlog::some : Backlog::untold;
  }
}

}  // namespace jobsum::slurm
