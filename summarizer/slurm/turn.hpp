#pragma once
#include <memory>
#include <optional>

#include "jobsum/core/descriptor.hpp"
#include "jobsum/slurm/accounting.hpp"

namespace jobsum::slurm {

/// The time in which one writer may have a transaction open.
///
/// With MariaDB's innodb_snapshot_isolation on, slurmdbd 26.05 exits when two transactions change the same
/// record, and it offers no lock. So writers on one host share a lock, and on different hosts each kind of
/// writer keeps to its own quarter of the second for the runs that the workers may also be writing. slurmctld
/// sends those runs' ends again when it restarts or loses slurmdbd, so a turn also waits for its queue to
/// empty.
class Turn {
 public:
  /// Waits for it, and throws Outage if slurmctld takes too long. Without a writer it begins at once and
  /// never ends.
  Turn(std::optional<Writer> writer, const Run& latest);

  /// Whether it is time to commit.
  [[nodiscard]] bool over() const;
  /// Whether the next writer may have begun, and be waiting for these records. A commit would then end
  /// slurmdbd.
  [[nodiscard]] bool overrun() const;

 private:
  std::shared_ptr<Descriptor> host_lock_;
  std::optional<Instant> began_;
};

}  // namespace jobsum::slurm
