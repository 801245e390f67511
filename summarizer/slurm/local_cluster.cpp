#include "jobsum/slurm/local_cluster.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "jobsum/core/error.hpp"
#include "releases.hpp"

namespace jobsum::slurm {

const LocalCluster& configured_cluster() {
  static const LocalCluster kCluster = [] {
    // libslurm would wait a minute for the file and then end the process.
    if (const char* file = std::getenv("SLURM_CONF"); file != nullptr && access(file, R_OK) != 0) {
      throw Error(fmt::format("cannot read {}: {}", file, errno_text()), Hint{"correct or unset SLURM_CONF"});
    }
    slurm_init(nullptr);
    return LocalCluster{text_of(slurm_conf.cluster_name), text_of(slurm_conf.slurm_conf),
                        text_of(slurm_conf.state_save_location), slurm_conf.slurm_user_id};
  }();
  return kCluster;
}

const LocalCluster& local_cluster() {
  const LocalCluster& cluster = configured_cluster();
  if (!text_of(slurm_conf.accounting_storage_type).ends_with("slurmdbd")) {
    throw Error(fmt::format("{} sets up no accounting database", text_of(slurm_conf.slurm_conf)),
                Hint{"jobsum needs AccountingStorageType=accounting_storage/slurmdbd"});
  }
  return cluster;
}

}  // namespace jobsum::slurm
