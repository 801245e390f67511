#include "run_reducer.hpp"

#include <bit>
#include <set>

namespace jobsum {
namespace {

/// How much more of a node a later exporter must have seen to win over an earlier one.
constexpr double kClearlyMore = 1.1;

template <typename ByRank>
auto best_exporter(const ByRank& by_rank) {
  auto best = by_rank.begin();
  double best_seen = 0;
  for (auto entry = by_rank.begin(); entry != by_rank.end(); ++entry) {
    double seen = 0;
    for (const DeviceFigures& device : entry->second) seen += device.sampled;
    if (seen <= best_seen * kClearlyMore) continue;
    best = entry;
    best_seen = seen;
  }
  return best;
}

struct Traces {
  std::vector<const Trace*> activity;
  std::vector<const Trace*> memory;
  double coverage = 0;

  void add(const DeviceFigures& device) {
    activity.push_back(&device.activity);
    memory.push_back(&device.memory);
    coverage += device.coverage;
  }
};

}  // namespace

void RunReducer::take(const DeviceSamples& samples) {
  if (samples.leading_samples().empty()) return;
  const bool gpu = samples.kind == DeviceKind::gpu;
  Host& host = (gpu ? gpus_ : cgroups_)[samples.node];
  host.listed = samples.on_listed_node;
  Devices& devices = host.by_rank[samples.rank];
  Device device{gpu ? reduce_gpu(*run_, samples) : reduce_cgroup(*run_, samples), samples.gpu_id,
                samples.scraped_host, samples.leading_samples().back().time, samples.interval};
  // One exporter can be scraped under names that the source fetched apart.
  const auto twin = std::ranges::find(devices, device.gpu_id, &Device::gpu_id);
  if (twin == devices.end()) {
    devices.push_back(std::move(device));
  } else if (device.sampled > twin->sampled) {
    *twin = std::move(device);
  }
}

RunReducer::Chosen RunReducer::choose(const Hosts& hosts) const {
  Chosen chosen;
  std::set<std::size_t> ranks_of_listed;
  std::map<std::size_t, Chosen> unlisted;
  for (const auto& [name, host] : hosts) {
    const auto best = best_exporter(host.by_rank);
    if (host.listed) ranks_of_listed.insert(best->first);
    (host.listed ? chosen : unlisted[best->first]).emplace(name, &best->second);
  }
  if (chosen.size() >= run_->nodes.size()) return chosen;
  // An unknown host may be a node that another exporter has under its proper name, so exporters never mix.
  for (auto& [rank, strangers] : unlisted) {
    if (!chosen.empty() && ranks_of_listed != std::set{rank}) continue;
    if (run_->nodes.size() == 1 && strangers.size() == 1)
      return {{run_->nodes.front(), strangers.begin()->second}};
    chosen.merge(strangers);
    break;
  }
  return chosen;
}

std::size_t RunReducer::expected_gpus() const {
  return std::max(run_->allocation.gpus.value_or(0), static_cast<int>(run_->allocation.shares_gpus));
}

bool RunReducer::wants(DeviceKind kind) const {
  const bool gpu = kind == DeviceKind::gpu;
  if (gpu && !run_->allocation.may_have_gpus()) return false;
  std::size_t whole = 0;
  for (const auto& [name, devices] : choose(gpu ? gpus_ : cgroups_)) {
    whole += std::ranges::count(*devices, 1.0, &Device::sampled);
  }
  return whole < (gpu ? std::max<std::size_t>(expected_gpus(), 1) : run_->nodes.size());
}

std::map<std::string, Instant> RunReducer::hosts_in_doubt() const {
  const Chosen cgroups = choose(cgroups_);
  const Chosen gpus = choose(gpus_);
  std::size_t gpu_count = 0;
  for (const auto& [name, devices] : gpus) gpu_count += devices->size();
  const bool devices_missing = gpu_count < expected_gpus() || cgroups.size() < run_->nodes.size();

  std::map<std::string, Instant> doubts;
  Instant last_scrape_after;
  for (const Chosen* chosen : {&cgroups, &gpus}) {
    for (const auto& [name, devices] : *chosen) {
      for (const Device& device : *devices) {
        last_scrape_after = run_->window().until - device.interval;
        if (devices_missing || device.last_seen <= last_scrape_after)
          doubts[device.scraped_host] = last_scrape_after;
      }
    }
  }
  if (cgroups.size() >= run_->nodes.size()) return doubts;
  for (const std::string& node : run_->nodes) {
    if (!cgroups.contains(node) && !gpus.contains(node)) doubts[node] = last_scrape_after;
  }
  return doubts;
}

/// If a node changed exporters during the run, the later one has the counter's final value.
Node RunReducer::node_figures(const std::string& name, const Device& cgroup) const {
  Node node = std::get<Node>(cgroup.figures);
  const auto host = cgroups_.find(name);
  if (host == cgroups_.end()) return node;
  for (const auto& [rank, others] : host->second.by_rank) {
    const Node& other = std::get<Node>(others.front().figures);
    if (other.cpu_seconds && is_gap(others.front().last_seen - cgroup.last_seen, cgroup.interval)) {
      node.cpu_seconds = other.cpu_seconds;
      node.measured_cpu_seconds = other.measured_cpu_seconds;
      node.used_memory_bytes = std::max(node.used_memory_bytes, other.used_memory_bytes);
      node.peak_memory_bytes = std::max(node.peak_memory_bytes, other.peak_memory_bytes);
      node.oom_kills = std::max(node.oom_kills, other.oom_kills);
    }
  }
  return node;
}

Summary RunReducer::summary() const {
  Summary summary;
  Traces cgroups;
  Traces gpus;
  Milliseconds interval = 1ms;
  for (const auto& [name, devices] : choose(cgroups_)) {
    summary.nodes[name] = node_figures(name, devices->front());
    cgroups.add(devices->front());
    interval = std::max(interval, devices->front().interval);
  }
  for (const auto& [name, devices] : choose(gpus_)) {
    for (const Device& device : *devices) {
      summary.nodes[name].gpus[device.gpu_id] = std::get<Gpu>(device.figures);
      gpus.add(device);
      interval = std::max(interval, device.interval);
    }
  }
  summary.elapsed_seconds = to_seconds(run_->elapsed());
  summary.gpus = run_->allocation.gpus > 0 ? *run_->allocation.gpus : static_cast<int>(gpus.activity.size());
  summary.shares_gpus = run_->allocation.shares_gpus;
  const std::size_t expected =
      std::max({run_->nodes.size(), run_->allocation.nodes, cgroups.activity.size()}) +
      std::max(expected_gpus(), gpus.activity.size());
  summary.coverage = rounded_coverage((cgroups.coverage + gpus.coverage) / static_cast<double>(expected));

  std::ranges::copy_if(run_->nodes, std::back_inserter(summary.missing_nodes),
                       [&](const std::string& node) { return !summary.nodes.contains(node); });
  // With hosts under their own names, there is no telling which nodes they are not.
  if (summary.nodes.size() + summary.missing_nodes.size() > run_->nodes.size()) summary.missing_nodes.clear();

  const std::size_t buckets =
      std::bit_floor(std::clamp<std::size_t>(run_->window().length() / interval, 1, kBuckets));
  summary.timeline = {
      combine(cgroups.activity, buckets, Folding::mean), combine(cgroups.memory, buckets, Folding::peak),
      combine(gpus.activity, buckets, Folding::mean), combine(gpus.memory, buckets, Folding::peak)};
  return summary;
}

}  // namespace jobsum
