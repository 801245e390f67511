#pragma once
#include <map>
#include <optional>
#include <string>

#include "jobsum/slurm/cluster_state.hpp"
#include "totals.hpp"

namespace jobsum::exporter {

/// Follows one of slurmctld's counters, which start again each midnight, and most of which have 32 bits.
/// rate() would miss a reset after which the count has already passed its old value, and would take a wrap
/// for a reset.
class Odometer {
 public:
  /// What happened to slurmctld's statistics since the reading before.
  enum class Since { first_reading, nothing, reset };

  void read(std::uint64_t value, Since since);
  /// Since the first reading. If it began at Slurm's figure, a restart of the exporter would look like a
  /// reset and then a jump by that figure.
  [[nodiscard]] double total() const { return static_cast<double>(total_); }
  /// Slurm's figure, with the wraps that were seen undone.
  [[nodiscard]] double since_reset() const { return static_cast<double>(wrapped_ + last_); }

 private:
  std::uint64_t last_ = 0;
  std::uint64_t wrapped_ = 0;
  std::uint64_t total_ = 0;
};

/// Makes the slurm_sdiag_* metrics of one reading after another.
class Sdiag {
 public:
  void count(Totals& totals, const slurm::Statistics& now);

 private:
  struct RpcOdometers {
    Odometer calls;
    Odometer microseconds;
  };

  void count_rpcs(Totals& totals, const slurm::Statistics& now, Odometer::Since since);

  std::optional<Time> last_reset_;
  /// By the counter's name.
  std::map<std::string_view, Odometer> odometers_;
  std::map<std::string, RpcOdometers> rpcs_;
};

}  // namespace jobsum::exporter
