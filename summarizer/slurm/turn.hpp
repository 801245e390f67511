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
/// writer keeps to its own quarter of the second for the runs that the workers may also be writing.
class Turn {
 public:
  /// Waits for it. Without a writer it begins at once and never ends.
  Turn(std::optional<Writer> writer, Time latest_end);

  /// Whether it is time to commit.
  [[nodiscard]] bool over() const { return current_time() >= until_; }

 private:
  std::shared_ptr<Descriptor> host_lock_;
  Instant until_ = Instant::max();
};

}  // namespace jobsum::slurm
