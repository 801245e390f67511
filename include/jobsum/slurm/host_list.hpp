#pragma once
#include <string>
#include <vector>

namespace jobsum::slurm {

/// Slurm itself manages 65,536 nodes.
inline constexpr double kMostHosts = 100'000;

/// The names in a list such as "a[08-10],b". Throws Error if it is malformed or names more than kMostHosts.
[[nodiscard]] std::vector<std::string> expand_hosts(const std::string& list);

}  // namespace jobsum::slurm
