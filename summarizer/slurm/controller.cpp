#include "controller.hpp"

#include <atomic>

namespace jobsum::slurm {

Presence ping_controllers() {
  static std::atomic<unsigned> last_heard = 0;
  const unsigned first = last_heard;
  Presence presence = Presence::absent;
  for (unsigned tried = 0; tried < slurm_conf.control_cnt; ++tried) {
    const unsigned controller = (first + tried) % slurm_conf.control_cnt;
    if (slurm_ping(static_cast<int>(controller)) == SLURM_SUCCESS) {
      last_heard = controller;
      return Presence::answers;
    }
    if (errno != SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR) presence = Presence::silent;
  }
  return presence;
}

bool controller_may_be_sending() try {
  const Presence presence = ping_controllers();
  return presence == Presence::answers ? ask_for_statistics()->dbd_agent_queue_size > 0
                                       : presence == Presence::silent;
} catch (const Error&) {
  return true;
}

}  // namespace jobsum::slurm
