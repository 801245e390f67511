#pragma once
#include "jobsum/slurm/cluster_state.hpp"
#include "totals.hpp"

namespace jobsum::exporter {

/// The first five each add a label.
struct Detail {
  bool job_name = false;
  bool user = false;
  bool job_id = false;
  bool node_name = false;
  bool node_arch = false;
  /// yaspex leaves out those of its node metrics that are zero.
  bool zeros = false;
};

/// Counts the jobs, nodes and partitions, and says which of them the exporter may see.
[[nodiscard]] Totals take_census(const slurm::ClusterState& state, const Detail& detail);

}  // namespace jobsum::exporter
