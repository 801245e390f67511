#include "launch.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <memory>

#include "jobsum/core/error.hpp"

namespace jobsum::plugin {
namespace {

/// The one that was built or installed with this plugin, even if their tree was moved. In Slurm's own folder
/// a plugin is a package's, or else was copied out of its tree.
std::string program() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&launch), &self) != 0) {
    std::error_code missing;
    const auto sibling =
        std::filesystem::canonical(self.dli_fname, missing).parent_path() / JOBSUM_FROM_PLUGINS;
    if (!missing && access(sibling.c_str(), X_OK) == 0) return sibling.lexically_normal();
  }
  constexpr const char* kPackaged = "/usr/bin/jobsum";
  return access(kPackaged, X_OK) == 0 ? kPackaged : JOBSUM_INSTALLED;
}

void check(int error, const std::string& path) {
  if (error != 0)
    throw Error("cannot start " + path + ": " + errno_text(error), Hint{"install jobsum on this host"});
}

int redirect(posix_spawn_file_actions_t& files, int from, int to) {
  return from < 0 ? posix_spawn_file_actions_addopen(&files, to, "/dev/null", O_RDWR, 0)
                  : posix_spawn_file_actions_adddup2(&files, from, to);
}

}  // namespace

pid_t launch(const WorkerLaunch& worker) {
  const std::string path = program();
  posix_spawn_file_actions_t files;
  check(posix_spawn_file_actions_init(&files), path);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> files_owner(
      &files, posix_spawn_file_actions_destroy);
  check(redirect(files, worker.input, STDIN_FILENO), path);
  check(redirect(files, worker.errors, STDERR_FILENO), path);
  check(redirect(files, -1, STDOUT_FILENO), path);
  check(posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1), path);

  posix_spawnattr_t attributes;
  check(posix_spawnattr_init(&attributes), path);
  const std::unique_ptr<posix_spawnattr_t, int (*)(posix_spawnattr_t*)> attributes_owner(
      &attributes, posix_spawnattr_destroy);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  // slurmd kills the epilog's process group when the epilog returns.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> words{path, "worker"};
  words.insert(words.end(), worker.arguments.begin(), worker.arguments.end());
  if (!worker.config_file.empty()) words.insert(words.end(), {"--config", worker.config_file});
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  std::string variable = "SLURM_CONF=" + worker.slurm_conf_file;
  const std::array<char*, 2> environment{worker.slurm_conf_file.empty() ? nullptr : variable.data(), nullptr};

  pid_t pid = 0;
  check(posix_spawn(&pid, path.c_str(), &files, &attributes, argv.data(), environment.data()), path);
  return pid;
}

}  // namespace jobsum::plugin
