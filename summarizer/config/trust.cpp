#include "trust.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "jobsum/core/error.hpp"

namespace jobsum {
namespace {

/// Of the file and of each link on the way to it, by their names and by where they really are.
std::set<std::filesystem::path> folders_above(const std::filesystem::path& file) {
  std::set<std::filesystem::path> folders;
  std::error_code failed;
  for (auto hop = std::filesystem::absolute(file, failed); !failed;
       hop = hop.parent_path() / std::filesystem::read_symlink(hop, failed)) {
    const auto real = std::filesystem::canonical(hop.parent_path(), failed) / hop.filename();
    for (auto path : {hop, real}) {
      while (path.has_relative_path()) folders.insert(path = path.parent_path());
    }
    if (!std::filesystem::exists(hop, failed)) break;  // Also for links in a circle.
  }
  return folders;
}

}  // namespace

void refuse_untrusted(const std::filesystem::path& file, const ConfigLocation& location) {
  if (geteuid() != 0) return;
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) {
    throw Error(fmt::format("cannot read {}: {}", file.string(), errno_text()),
                Hint{"check the configuration's path"});
  }
  struct stat slurm_status {};
  stat(location.slurm_conf.c_str(), &slurm_status);
  const std::set<uid_t> owners{0, slurm_status.st_uid, location.slurm_user};
  const auto check = [&](const std::filesystem::path& path, bool check_owner, mode_t writable) {
    const bool strangers = check_owner && !owners.contains(status.st_uid);
    if (!strangers && (status.st_mode & writable) == 0) return;
    throw Error(fmt::format("others can write to {}, so root will not use {}", path.string(),
                            path == file ? "it" : file.string()),
                Hint{strangers ? "give it to root, or use a copy that root owns in /etc/jobsum"
                               : fmt::format("run `chmod go-w {}`", path.string())});
  };
  check(file, true, S_IWGRP | S_IWOTH);
  // Whoever can write to a folder can swap what is in it between this check and the reading.
  const auto slurms = folders_above(location.slurm_conf);
  for (const std::filesystem::path& folder : folders_above(file)) {
    if (stat(folder.c_str(), &status) != 0) continue;
    const mode_t writable = slurms.contains(folder) ? S_IWOTH : S_IWGRP | S_IWOTH;
    check(folder, !slurms.contains(folder), (status.st_mode & S_ISVTX) != 0 ? 0 : writable);
  }
}

}  // namespace jobsum
