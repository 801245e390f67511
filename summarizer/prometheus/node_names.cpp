#include "jobsum/prometheus/node_names.hpp"

#include <algorithm>
#include <set>

#include "jobsum/core/text.hpp"

namespace jobsum::prometheus {

std::string_view host_of(std::string_view instance) {
  if (instance.starts_with('[')) return instance.substr(1, instance.find(']') - 1);
  const bool bare_ipv6 = std::ranges::count(instance, ':') > 1;
  return bare_ipv6 ? instance : instance.substr(0, instance.find(':'));
}

std::string_view short_name(std::string_view host) {
  const bool address = host.find_first_not_of("0123456789.") == std::string_view::npos ||
                       host.find(':') != std::string_view::npos;
  return address ? host : host.substr(0, host.find('.'));
}

void NodeNames::add(Index& index, std::string_view name, const std::string& node) {
  if (!name.empty()) index.emplace(lower_case(short_name(name)), Name{lower_case(name), &node});
}

const std::string* NodeNames::look_up(const Index& index, std::span<const std::string_view> hosts) {
  for (const std::string_view given : hosts) {
    const std::string host = lower_case(given);
    std::set<const std::string*> same;
    std::set<const std::string*> longer_or_shorter;
    for (auto [entry, last] = index.equal_range(short_name(host)); entry != last; ++entry) {
      const Name& name = entry->second;
      if (name.whole == host) same.insert(name.node);
      if (name.whole.starts_with(host + '.') || host.starts_with(name.whole + '.'))
        longer_or_shorter.insert(name.node);
    }
    const auto& fitting = same.empty() ? longer_or_shorter : same;
    if (fitting.size() == 1) return *fitting.begin();
  }
  return nullptr;
}

const std::string* NodeNames::find_by_name(std::span<const std::string_view> hosts) {
  if (names_.empty()) {
    for (const std::string& node : nodes_) add(names_, node, node);
  }
  return look_up(names_, hosts);
}

const std::string* NodeNames::find(std::span<const std::string_view> hosts) {
  if (const std::string* node = find_by_name(hosts)) return node;
  if (!aliases_) {
    Index aliases;
    for (const std::string& node : nodes_) {
      for (const std::string& alias : site_->aliases(node)) add(aliases, alias, node);
    }
    aliases_ = std::move(aliases);
  }
  return look_up(*aliases_, hosts);
}

bool NodeNames::is_other_node(std::span<const std::string_view> hosts) const {
  return std::ranges::any_of(hosts, [&](std::string_view host) {
    return site_->has_node(std::string(host)) || site_->has_node(std::string(short_name(host)));
  });
}

}  // namespace jobsum::prometheus
