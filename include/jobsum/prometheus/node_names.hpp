#pragma once
#include <map>
#include <optional>
#include <span>
#include <string>

#include "jobsum/core/ports.hpp"

namespace jobsum::prometheus {

/// "n1" for "n1:9306", and "::1" for "[::1]:9306".
[[nodiscard]] std::string_view host_of(std::string_view instance);
/// "n1" for "n1.example.org". An address stays whole.
[[nodiscard]] std::string_view short_name(std::string_view host);

/// Tells which of some Slurm nodes a host is. A name that fits two of them fits none.
class NodeNames {
 public:
  /// The nodes must outlive it.
  NodeNames(std::span<const std::string> nodes, Site& site) : nodes_(nodes), site_(&site) {}

  /// The node that one of these names, long or short, or addresses stands for. Earlier ones count first.
  /// Slurm is asked for addresses only if no name fits, and that may throw.
  [[nodiscard]] const std::string* find(std::span<const std::string_view> hosts);
  [[nodiscard]] const std::string* find_by_name(std::span<const std::string_view> hosts);
  /// Whether a host that `find` does not know is another node of the cluster.
  [[nodiscard]] bool is_other_node(std::span<const std::string_view> hosts) const;

 private:
  struct Name {
    std::string whole;
    const std::string* node;
  };
  /// By short name, in lower case.
  using Index = std::multimap<std::string, Name, std::less<>>;

  static void add(Index& index, std::string_view name, const std::string& node);
  [[nodiscard]] static const std::string* look_up(const Index& index,
                                                  std::span<const std::string_view> hosts);

  std::span<const std::string> nodes_;
  Site* site_;
  Index names_;
  std::optional<Index> aliases_;
};

}  // namespace jobsum::prometheus
