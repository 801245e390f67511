#include "job_identities.hpp"

#include "jobsum/core/text.hpp"
#include "jobsum/core/user.hpp"

namespace jobsum::exporter::node {
namespace {

/// The first few, which are enough to tell whose the cgroup is.
std::vector<std::string> some_pids(const Folder& cgroup) {
  constexpr std::size_t kMost = 4;
  const std::string text = cgroup.read("cgroup.procs");
  std::vector<std::string> pids;
  for (const std::string_view pid : split(text, "\n")) {
    if (pids.size() < kMost && parse_number<unsigned>(pid)) pids.emplace_back(pid);
  }
  return pids;
}

/// slurmstepd calls itself "slurmstepd: [123.batch]". Only its own cgroup is read: users can fake a title.
std::optional<std::uint32_t> number_in_titles(const Folder& job, const Folder& proc) {
  for (const std::string& step : job.subfolders("step_")) {
    for (const std::string& pid : some_pids(Folder(job, step + "/slurm"))) {
      const std::string title = proc.read(pid + "/cmdline");
      const std::vector<std::string_view> parts = split(title, "[.");
      if (parts.size() < 3 || !title.starts_with("slurmstepd")) continue;
      if (const auto number = parse_number<std::uint32_t>(parts[1])) return number;
    }
  }
  return std::nullopt;
}

/// A task is root's until it starts, and the extern step's placeholder always is.
std::optional<std::uint32_t> uid_of_tasks(const Folder& job, const Folder& proc) {
  for (const std::string& step : job.subfolders("step_")) {
    const Folder tasks(job, step + "/user");
    for (const std::string& task : tasks.subfolders("task_")) {
      for (const std::string& pid : some_pids(Folder(tasks, task))) {
        const std::string status = proc.read(pid + "/status");
        const Reading uid = field(status, "Uid:");
        const bool slurms_own = step == "step_extern" || status.starts_with("Name:\tslurmstepd\n");
        if (uid > 0 || (uid && !slurms_own)) return static_cast<std::uint32_t>(*uid);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void JobIdentities::forget_ended(const CgroupTree& tree) {
  std::map<std::string, Known> current;
  for (const JobCgroup& job : tree.jobs) current.insert(by_path_.extract(job.path));
  by_path_ = std::move(current);
}

std::optional<std::uint32_t> JobIdentities::number(const JobCgroup& job, const CgroupTree& tree,
                                                   const Folder& proc) {
  if (const auto in_path = parse_number<std::uint32_t>(job.id)) return in_path;
  auto& known = by_path_[job.path].number;
  if (!known) known = number_in_titles(Folder(tree.cpu, job.path), proc);
  return known;
}

std::optional<std::uint32_t> JobIdentities::uid(const JobCgroup& job, const CgroupTree& tree,
                                                const Folder& proc) {
  if (!tree.v2) return job.uid;
  auto& known = by_path_[job.path].uid;
  if (!known) known = uid_of_tasks(Folder(tree.cpu, job.path), proc);
  return known;
}

const std::string& JobIdentities::user_name(const JobCgroup& job, std::uint32_t uid) {
  auto& known = by_path_[job.path].user_name;
  if (!known) known = jobsum::user_name(uid);
  return *known;
}

}  // namespace jobsum::exporter::node
