#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "checks.hpp"
#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/core/user.hpp"

namespace jobsum::doctor {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestInclude = 5;

std::vector<std::string> read_parts(const fs::path& file, char separator) {
  std::vector<std::string> parts;
  std::ifstream stream(file);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

struct SpankLine {
  fs::path plugin;
  /// When its file was last changed.
  Time written;
};

/// The plugin's line in plugstack.conf, or in a file that it includes.
std::optional<SpankLine> spank_plugin_in(const fs::path& file, int depth = 0) {
  for (const std::string& line : read_parts(file, '\n')) {
    const auto words = split(std::string_view(line).substr(0, line.find('#')), " \t\r");
    if (words.size() < 2) continue;
    if (words[1].ends_with("spank_jobsum.so"))
      return SpankLine{words[1], whole_seconds(std::chrono::floor<Milliseconds>(
                                     std::chrono::file_clock::to_sys(fs::last_write_time(file))))};
    glob_t found{};
    if (words[0] != "include" || depth == kDeepestInclude ||
        glob((file.parent_path() / words[1]).c_str(), 0, nullptr, &found) != 0)
      continue;
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
    for (const char* included : std::span(found.gl_pathv, found.gl_pathc)) {
      if (auto plugin = spank_plugin_in(included, depth + 1)) return plugin;
    }
  }
  return std::nullopt;
}

/// Slurm wants the same release of a jobcomp plugin, and the same series of a SPANK plugin.
std::string describe_plugin(const std::string& kind, const fs::path& file,
                            const slurm::Controller& controller) {
  const auto compared = [&](const std::string& release) {
    return kind == "SPANK" ? release.substr(0, release.rfind('.')) : release;
  };
  const std::string folders = controller.setting("PluginDir");
  for (const std::string_view folder : split(folders, ":")) {
    const fs::path path = folder / file;
    if (access(path.c_str(), R_OK) != 0) continue;
    const std::string built_for = slurm::plugin_release(path);
    if (compared(built_for) == compared(controller.release.substr(0, controller.release.find('-')))) {
      return fmt::format("the {} plugin, built for Slurm {}", kind, built_for);
    }
    throw Error(
        fmt::format("{} was built for Slurm {}, and slurmctld is {}", path.string(), built_for,
                    controller.release),
        Hint{"build jobsum against this Slurm and install it, before its daemons are next restarted"});
  }
  return fmt::format("the {} plugin, which is not on this host to be checked", kind);
}

/// The nodes whose slurmd may not have loaded the plugin. None once a run has shown that it works.
std::vector<std::string> started_before(const SpankLine& line, const slurm::Controller& controller,
                                        std::span<const Run> recent) {
  std::vector<std::string> nodes;
  if (std::ranges::any_of(recent, [&](const Run& run) {
        return run.end > line.written && run.comment.starts_with(js1::kPrefix);
      }))
    return nodes;
  for (const auto& [node, started] : controller.slurmd_starts) {
    if (started < line.written) nodes.push_back(node);
  }
  return nodes;
}

/// The user of a `jobsum worker` on this host that serves this cluster and that no plugin started.
std::optional<std::string> service_user() {
  std::error_code vanished;
  for (const auto& process : fs::directory_iterator("/proc", vanished)) {
    const auto words = read_parts(process.path() / "cmdline", '\0');
    const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
    struct stat status {};
    if (!has("worker") || fs::path(words.front()).filename() != "jobsum" || has("--doorbell") ||
        has("--marked-on") || stat(process.path().c_str(), &status) != 0)
      continue;
    const auto other_cluster = [](const std::string& variable) {
      return variable.starts_with("SLURM_CONF=") &&
             variable != "SLURM_CONF=" + slurm::local_cluster().conf_file.string();
    };
    if (std::ranges::none_of(read_parts(process.path() / "environ", '\0'), other_cluster))
      return user_name(status.st_uid);
  }
  return std::nullopt;
}

}  // namespace

Result check_trigger(const slurm::Controller& controller, std::span<const Run> recent) {
  std::vector<std::string> found;
  if (controller.setting("JobCompType").ends_with("jobsum"))
    found.push_back(describe_plugin("jobcomp", "jobcomp_jobsum.so", controller));
  const std::string stack = controller.setting("PlugStackConfig");
  const auto spank = spank_plugin_in(slurm::local_cluster().conf_file.parent_path() /
                                     (stack.empty() ? "plugstack.conf" : stack));
  if (spank) found.push_back(describe_plugin("SPANK", spank->plugin, controller));
  if (const auto user = service_user()) {
    if (*user != "root" && !controller.setting("SlurmUser").starts_with(*user + "(") &&
        !slurm::is_operator(*user)) {
      return {Status::failed,
              fmt::format("the worker runs as {}, who is not an operator and so may store nothing", *user),
              "run it as SlurmUser; or give that user an account, and the right",
              {fmt::format("sacctmgr -i add user {} account=root adminlevel=operator", *user)}};
    }
    found.push_back("a worker, running as " + *user);
  }
  if (const auto late = spank && found.size() == 1 ? started_before(*spank, controller, recent)
                                                   : std::vector<std::string>();
      !late.empty()) {
    return {Status::warning,
            fmt::format("{}, but slurmd on {} is older than its line in plugstack.conf", found.front(),
                        some_of(late)),
            "restart slurmd there",
            {"systemctl restart slurmd"}};
  }
  if (!found.empty()) return {Status::ok, fmt::format("{}", fmt::join(found, "; "))};

  const auto latest = recent.first(std::min<std::size_t>(recent.size(), 20));
  if (std::ranges::any_of(latest, [](const Run& run) { return run.comment.starts_with(js1::kPrefix); })) {
    return {Status::warning,
            "no plugin, and no worker on this host, though recent runs have summaries",
            "unless a worker runs on another host, start one",
            {"systemctl enable --now jobsum-worker"}};
  }
  return {Status::failed,
          "no plugin is set up, and no worker runs on this host",
          "start the worker, or load a plugin as docs/install.md describes",
          {"systemctl enable --now jobsum-worker"}};
}

}  // namespace jobsum::doctor
