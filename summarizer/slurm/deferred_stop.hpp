#pragma once

namespace jobsum::slurm {

/// While one exists, Ctrl-Z waits. A stopped process would keep its transaction's rows locked, and slurmdbd
/// exits when a statement has waited too long for a lock.
class DeferredStop {
 public:
  DeferredStop();
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;
  ~DeferredStop();
};

}  // namespace jobsum::slurm
