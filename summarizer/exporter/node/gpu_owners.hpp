#pragma once
#include <map>
#include <set>

#include "gpu.hpp"
#include "job_identities.hpp"
#include "jobsum/core/gpu_ownership.hpp"

namespace jobsum::exporter::node {

/// The jobs that have a cgroup now.
class LiveJobs {
 public:
  /// The arguments must outlive it.
  LiveJobs(const CgroupTree& tree, const Folder& proc, JobIdentities& identities);

  /// False only if it surely has no cgroup where others would have.
  [[nodiscard]] bool may_include(std::uint32_t job) const { return !complete_ || by_number_.contains(job); }
  [[nodiscard]] std::optional<std::uint32_t> job_of(unsigned pid) const;
  [[nodiscard]] std::optional<std::uint32_t> uid_of(std::uint32_t job) const;

 private:
  const CgroupTree& tree_;
  const Folder& proc_;
  JobIdentities& identities_;
  std::map<std::uint32_t, const JobCgroup*> by_number_;
  bool complete_;
};

/// Says which jobs hold each GPU: those with a process on it, else the one in its ownership file.
class GpuOwners {
 public:
  explicit GpuOwners(std::string folder) : folder_(std::move(folder)) {}

  /// In the order of the GPUs.
  [[nodiscard]] std::vector<std::vector<GpuClaim>> find(const std::vector<Gpu>& gpus, const LiveJobs& jobs);

 private:
  std::string folder_;
  /// By the GPU's key, the jobs last seen on it, so that a correction outlasts the process that showed it.
  std::map<std::string, std::set<std::uint32_t>> last_users_;
};

}  // namespace jobsum::exporter::node
