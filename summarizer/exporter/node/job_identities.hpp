#pragma once
#include <map>

#include "cgroup_tree.hpp"

namespace jobsum::exporter::node {

/// What a v2 path does not say about its job. Each answer is found from the job's processes, and then kept.
class JobIdentities {
 public:
  void forget_ended(const CgroupTree& tree);

  [[nodiscard]] std::optional<std::uint32_t> number(const JobCgroup& job, const CgroupTree& tree,
                                                    const Folder& proc);
  [[nodiscard]] std::optional<std::uint32_t> uid(const JobCgroup& job, const CgroupTree& tree,
                                                 const Folder& proc);
  /// It is asked for once in each job, since a directory server can be slow.
  [[nodiscard]] const std::string& user_name(const JobCgroup& job, std::uint32_t uid);

 private:
  struct Known {
    std::optional<std::uint32_t> number;
    std::optional<std::uint32_t> uid;
    std::optional<std::string> user_name;
  };

  std::map<std::string, Known> by_path_;
};

}  // namespace jobsum::exporter::node
