#include <netdb.h>

#include <array>
#include <utility>

#include "controller.hpp"
#include "jobsum/slurm/accounting.hpp"

namespace jobsum::slurm {
namespace {

constexpr auto kRememberedFor = 10min;
/// Each call to a controller that is down takes many seconds to fail.
constexpr auto kFailureMemory = 1min;

std::vector<std::string> addresses_of(const std::string& host) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &wanted, &found) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  std::vector<std::string> addresses;
  for (; found != nullptr; found = found->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    if (getnameinfo(found->ai_addr, found->ai_addrlen, text.data(), text.size(), nullptr, 0,
                    NI_NUMERICHOST) == 0) {
      addresses.emplace_back(text.data());
    }
  }
  return addresses;
}

}  // namespace

const std::vector<std::string>& SlurmSite::clusters() {
  if (current_time() >= clusters_expire_) {
    clusters_ = accounting_.clusters();
    clusters_expire_ = current_time() + kRememberedFor;
  }
  return clusters_;
}

std::map<std::string, SlurmSite::KnownNode>& SlurmSite::nodes() {
  // Only the local controller is asked, so another cluster's nodes are known by their names alone.
  if (accounting_.cluster() != local_cluster().name) return nodes_;
  if (current_time() >= nodes_expire_) load_nodes();
  if (nodes_failure_) throw Error(*nodes_failure_);
  return nodes_;
}

void SlurmSite::load_nodes() try {
  const NodeTable table;
  nodes_.clear();
  for (const node_info_t& node : table.nodes()) {
    if (node.name != nullptr)
      nodes_[node.name].aliases = {text_of(node.node_hostname), text_of(node.node_addr)};
  }
  nodes_failure_.reset();
  nodes_expire_ = current_time() + kRememberedFor;
} catch (const Error& error) {
  nodes_failure_ = error;
  nodes_expire_ = current_time() + kFailureMemory;
}

const std::vector<std::string>& SlurmSite::aliases(const std::string& node) {
  static const std::vector<std::string> kNone;
  if (!has_node(node)) return kNone;
  KnownNode& known = nodes_.at(node);
  if (!std::exchange(known.resolved, true)) {
    for (std::string& address : addresses_of(known.aliases.back()))
      known.aliases.push_back(std::move(address));
  }
  return known.aliases;
}

bool SlurmSite::has_node(const std::string& name) { return nodes().contains(name); }

}  // namespace jobsum::slurm
