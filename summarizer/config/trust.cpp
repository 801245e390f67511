#include "trust.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "jobsum/core/error.hpp"

namespace jobsum {
namespace {

/// By its name and, through links, by where it really is.
std::set<std::filesystem::path> folders_above(const std::filesystem::path& file) {
  std::set<std::filesystem::path> folders;
  std::error_code missing;
  for (auto path : {std::filesystem::absolute(file, missing), std::filesystem::canonical(file, missing)}) {
    while (path.has_relative_path()) folders.insert(path = path.parent_path());
  }
  return folders;
}

}  // namespace

void refuse_untrusted(const std::filesystem::path& file, const std::filesystem::path& slurm_conf) {
  struct stat status {};
  if (geteuid() != 0 || stat(file.c_str(), &status) != 0) return;
  struct stat slurm_status {};
  stat(slurm_conf.c_str(), &slurm_status);
  const auto check = [&](const std::filesystem::path& path, bool check_owner, mode_t writable) {
    const bool strangers = check_owner && status.st_uid != 0 && status.st_uid != slurm_status.st_uid;
    if (!strangers && (status.st_mode & writable) == 0) return;
    throw Error(fmt::format("others can write to {}, so root will not use {}", path.string(),
                            path == file ? "it" : file.string()),
                Hint{strangers ? "put a copy that root owns beside slurm.conf"
                               : fmt::format("run `chmod go-w {}`", path.string())});
  };
  check(file, true, S_IWGRP | S_IWOTH);
  // Whoever can write to a folder can swap what is in it between this check and the reading.
  const auto slurms = folders_above(slurm_conf);
  for (const std::filesystem::path& folder : folders_above(file)) {
    if (stat(folder.c_str(), &status) != 0) continue;
    const mode_t writable = slurms.contains(folder) ? S_IWOTH : S_IWGRP | S_IWOTH;
    check(folder, !slurms.contains(folder), (status.st_mode & S_ISVTX) != 0 ? 0 : writable);
  }
}

}  // namespace jobsum
