#include "services.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace jobsum::cli {

void refuse_untrusted_configuration(const CommonOptions& common) {
  const ConfigLocation location = config_location(common);
  const auto file = location.find();
  struct stat status {};
  struct stat slurm_conf {};
  if (geteuid() != 0 || !file || stat(file->c_str(), &status) != 0) return;
  stat(location.slurm_conf.c_str(), &slurm_conf);
  if ((status.st_uid != 0 && status.st_uid != slurm_conf.st_uid) ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Error(fmt::format("others can write to {}, so root will not use it", file->string()),
                Hint{fmt::format("run `chown root {0}; chmod go-w {0}`", file->string())});
  }
}

}  // namespace jobsum::cli
