#include "gpu_owners.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jobsum/core/text.hpp"

namespace jobsum::exporter::node {
namespace {

struct Holding {
  std::optional<GpuClaim> claim;
  /// The jobs that have a process on it or, if none has, that last had one.
  std::set<std::uint32_t> users;
  bool in_use = false;

  [[nodiscard]] bool is_claimed_by(std::uint32_t job) const { return claim && claim->job == job; }
  [[nodiscard]] bool is_confirmed() const { return claim && users.contains(claim->job); }
};

std::optional<GpuClaim> read_claim(const Folder& files, const Gpu& gpu, const LiveJobs& jobs) {
  if (gpu.sliced) return std::nullopt;
  for (const std::string& name : {gpu.uuid, gpu.position()}) {
    const auto claim = GpuClaim::parse(files.read(name));
    if (claim && jobs.may_include(claim->job)) return claim;
  }
  return std::nullopt;
}

/// Slurm's index need not be NVML's. A job that works on one GPU while its file names another, which it has
/// never touched, changes places with whoever the first one's file names.
void correct_indexes(std::vector<Holding>& holdings) {
  for (Holding& used : holdings) {
    for (const std::uint32_t job : used.users) {
      if (used.is_confirmed()) break;
      const auto named = std::ranges::find_if(
          holdings, [&](const Holding& other) { return other.is_claimed_by(job) && !other.is_confirmed(); });
      if (named != holdings.end()) std::swap(used.claim, named->claim);
    }
  }
}

}  // namespace

LiveJobs::LiveJobs(const CgroupTree& tree, const Folder& proc, JobIdentities& identities)
    : tree_(tree), proc_(proc), identities_(identities), complete_(tree.slurmds > 0) {
  for (const JobCgroup& job : tree.jobs) {
    if (const auto number = identities.number(job, tree, proc)) {
      by_number_[*number] = &job;
    } else {
      complete_ = false;
    }
  }
}

std::optional<std::uint32_t> LiveJobs::job_of(unsigned pid) const {
  const std::string id = job_of_process(proc_.read(fmt::format("{}/cgroup", pid)));
  if (const auto number = parse_number<std::uint32_t>(id))
    return may_include(*number) ? number : std::nullopt;
  for (const auto& [number, job] : by_number_) {
    if (job->id == id) return number;
  }
  return std::nullopt;
}

std::optional<std::uint32_t> LiveJobs::uid_of(std::uint32_t job) const {
  const auto found = by_number_.find(job);
  return found == by_number_.end() ? std::nullopt : identities_.uid(*found->second, tree_, proc_);
}

std::vector<std::vector<GpuClaim>> GpuOwners::find(const std::vector<Gpu>& gpus, const LiveJobs& jobs) {
  const Folder files(folder_);
  std::vector<Holding> holdings;
  for (const Gpu& gpu : gpus) {
    Holding& holding = holdings.emplace_back();
    holding.claim = read_claim(files, gpu, jobs);
    for (const unsigned pid : gpu.pids) {
      if (const auto job = jobs.job_of(pid)) holding.users.insert(*job);
    }
    holding.in_use = !holding.users.empty();
    if (!holding.in_use) holding.users = last_users_[gpu.key()];
    std::erase_if(holding.users, [&](std::uint32_t job) { return !jobs.may_include(job); });
  }
  correct_indexes(holdings);

  last_users_.clear();
  std::vector<std::vector<GpuClaim>> owners(gpus.size());
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const Holding& holding = holdings[i];
    last_users_[gpus[i].key()] = holding.users;
    std::set<std::uint32_t> holders = holding.in_use ? holding.users : std::set<std::uint32_t>();
    if (!holding.in_use && holding.claim) holders.insert(holding.claim->job);
    for (const std::uint32_t job : holders) {
      const bool file_says = holding.is_claimed_by(job) && holding.claim->uid;
      owners[i].push_back({job, file_says ? holding.claim->uid : jobs.uid_of(job)});
    }
  }
  return owners;
}

}  // namespace jobsum::exporter::node
