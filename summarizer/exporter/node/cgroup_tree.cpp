#include "cgroup_tree.hpp"

#include <fmt/format.h>

#include <set>

#include "jobsum/core/sluid.hpp"
#include "jobsum/core/text.hpp"

namespace jobsum::exporter::node {
namespace {

constexpr std::string_view kScope = "slurmstepd.scope";
/// Users can make cgroups of any name below it.
constexpr std::string_view kUsersSlice = "user.slice";

std::optional<std::uint32_t> number_after(std::string_view prefix, std::string_view name) {
  return name.starts_with(prefix) ? parse_number<std::uint32_t>(name.substr(prefix.size())) : std::nullopt;
}

/// Empty unless the name is job_<id> or a SLUID.
std::string job_of_folder(std::string_view name) {
  if (const auto number = number_after("job_", name)) return std::to_string(*number);
  return std::string(sluid::is_one(name) ? name : "");
}

/// Of "slurm" or "slurm_<node>".
std::optional<std::string> node_of_v1_folder(std::string_view name) {
  constexpr std::string_view kPrefix = "slurm_";
  if (name == "slurm") return "";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  return std::string(name.substr(kPrefix.size()));
}

/// Of a path that ends in "slurmstepd.scope" or "<node>_slurmstepd.scope".
std::string node_of_scope(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const bool named = name.size() > kScope.size() && name.ends_with(kScope);
  return std::string(named ? name.substr(0, name.size() - kScope.size() - 1) : "");
}

bool is_wanted(const std::string& node, const TreeOptions& options) {
  return options.node.empty() || node.empty() || node == options.node;
}

/// The scopes nearest to the root. CgroupSlice moves them sideways, and a container down.
std::vector<std::string> find_scopes(const Folder& root) {
  constexpr int kDeepest = 8;
  std::vector<std::string> scopes;
  std::vector<std::string> level{"."};
  for (int depth = 0; depth < kDeepest && scopes.empty(); ++depth) {
    std::vector<std::string> next;
    for (const std::string& path : level) {
      const Folder folder(root, path);
      if (folder.owner() != root.owner()) continue;  // It was delegated to a user.
      for (const std::string& name : folder.subfolders()) {
        if (name != kUsersSlice)
          (name.ends_with(kScope) ? scopes : next).push_back(fmt::format("{}/{}", path, name));
      }
    }
    level = std::move(next);
  }
  return scopes;
}

}  // namespace

CgroupTree::CgroupTree(const TreeOptions& options) {
  const Folder root(options.root);
  if (!root.exists()) {
    throw Error(fmt::format("cannot open the folder {}: {}", options.root, errno_text()),
                Hint{"set --path.cgroup.root to where the cgroups are mounted"});
  }
  const char* accounting = root.has("cpuacct") ? "cpuacct" : "cpu,cpuacct";
  v2 = root.has("cgroup.controllers") || !(root.has(accounting) || root.has("memory"));
  cpu = Folder(root, v2 ? "." : accounting);
  memory = Folder(root, v2 ? "." : "memory");
  cpuset = Folder(root, v2 ? "." : "cpuset");
  v2 ? find_v2_jobs(options) : find_v1_jobs(options);
}

void CgroupTree::find_v1_jobs(const TreeOptions& options) {
  std::set<std::string> tops;
  std::set<std::string> paths;
  // Which controllers Slurm uses depends on its plugins.
  for (const Folder* controller : {&cpu, &memory}) {
    for (const std::string& top : controller->subfolders("slurm")) {
      const auto node = node_of_v1_folder(top);
      if (!node || !is_wanted(*node, options)) continue;
      tops.insert(top);
      const Folder users(*controller, top);
      for (const std::string& user : users.subfolders("uid_")) {
        for (const std::string& name : Folder(users, user).subfolders("job_")) {
          JobCgroup job{job_of_folder(name), *node, fmt::format("{}/{}/{}", top, user, name),
                        number_after("uid_", user)};
          if (!job.id.empty() && paths.insert(job.path).second) jobs.push_back(std::move(job));
        }
      }
    }
  }
  slurmds = tops.size();
}

void CgroupTree::find_v2_jobs(const TreeOptions& options) {
  for (const std::string& path :
       options.scope.empty() ? find_scopes(cpu) : std::vector{"./" + options.scope}) {
    const Folder scope(cpu, path);
    const std::string node = node_of_scope(path);
    if (!scope.exists() || !is_wanted(node, options)) continue;
    ++slurmds;
    for (const std::string& name : scope.subfolders()) {
      JobCgroup job{job_of_folder(name), node, fmt::format("{}/{}", path, name), std::nullopt};
      if (!job.id.empty()) jobs.push_back(std::move(job));
    }
  }
}

std::string job_of_process(std::string_view cgroup_file) {
  for (const std::string_view line : split(cgroup_file, "\n")) {
    const std::vector<std::string_view> names = split(line, "/");
    for (std::size_t i = 2; i < names.size() && names[i - 1] != kUsersSlice; ++i) {
      const bool in_v1 = names[i - 1].starts_with("uid_") && node_of_v1_folder(names[i - 2]);
      if (in_v1 || names[i - 1].ends_with(kScope)) return job_of_folder(names[i]);
    }
  }
  return {};
}

}  // namespace jobsum::exporter::node
