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
  const auto refuse = [&](const std::filesystem::path& path, const std::string& remedy) {
    throw Error(fmt::format("others can write to {}, so root will not use {}", path.string(),
                            path == *file ? "it" : file->string()),
                Hint{fmt::format("run `{} {}`", remedy, path.string())});
  };
  if ((status.st_uid != 0 && status.st_uid != slurm_conf.st_uid) ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    refuse(*file, fmt::format("chown root {}; chmod go-w", file->string()));
  // Whoever can write to a folder can swap what is in it between this check and the reading.
  for (auto path : {std::filesystem::absolute(*file), std::filesystem::canonical(*file)}) {
    while (path.has_relative_path()) {
      path = path.parent_path();
      if (stat(path.c_str(), &status) == 0 && (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
        refuse(path, "chmod o-w");
    }
  }
}

}  // namespace jobsum::cli
