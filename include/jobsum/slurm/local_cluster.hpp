#pragma once
#include <filesystem>
#include <string>

namespace jobsum::slurm {

/// What the slurm.conf in use says.
struct LocalCluster {
  std::string name;
  std::filesystem::path conf_file;
  std::filesystem::path state_save_location;
  unsigned slurm_user = 0;
};

/// Starts libslurm on first use. Throws Error.
[[nodiscard]] const LocalCluster& configured_cluster();
/// The same, but it also throws if the cluster has no slurmdbd.
[[nodiscard]] const LocalCluster& local_cluster();

}  // namespace jobsum::slurm
