#include "cgroup_usage.hpp"

#include "jobsum/core/text.hpp"

namespace jobsum::exporter::node {
namespace {

Reading over(Reading value, double divisor) { return value ? Reading(*value / divisor) : value; }
Reading plus(Reading first, Reading second) {
  return first && second ? Reading(*first + *second) : std::nullopt;
}

/// Of a list like "0-3,8".
Reading count_cpus(std::string_view list) {
  Reading count;
  for (const std::string_view range : split(list, ",\n")) {
    const std::size_t dash = range.find('-');
    const auto first = parse_number<unsigned>(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_number<unsigned>(range.substr(dash + 1));
    if (!first || !last || last < first) return std::nullopt;
    count = count.value_or(0) + (*last - *first) + 1;
  }
  return count;
}

Reading v1_shmem(std::string_view stat) {
  if (const Reading shmem = field(stat, "total_shmem")) return shmem;
  // Older kernels: the cache that is on neither file list. It is negative when the counters lag.
  const Reading cache = field(stat, "total_cache");
  const Reading files = plus(field(stat, "total_active_file"), field(stat, "total_inactive_file"));
  return cache && files ? Reading(std::max(0.0, *cache - *files)) : std::nullopt;
}

Usage read_v1(const CgroupTree& tree, const std::string& path) {
  static const auto kTicksPerSecond = static_cast<double>(sysconf(_SC_CLK_TCK));
  Usage usage;
  const Folder cpu(tree.cpu, path);
  const std::string ticks = cpu.read("cpuacct.stat");
  usage.cpu_total = over(cpu.number("cpuacct.usage"), 1e9);
  usage.cpu_user = over(field(ticks, "user"), kTicksPerSecond);
  usage.cpu_system = over(field(ticks, "system"), kTicksPerSecond);
  usage.cpus = count_cpus(tree.cpuset.read(path + "/cpuset.cpus"));

  const Folder memory(tree.memory, path);
  const std::string stat = memory.read("memory.stat");
  usage.rss = field(stat, "total_rss");
  usage.cache = field(stat, "total_cache");
  usage.shmem = v1_shmem(stat);
  usage.used = memory.number("memory.usage_in_bytes");
  usage.peak = memory.number("memory.max_usage_in_bytes");
  usage.limit = memory.number("memory.limit_in_bytes");
  usage.failures = memory.number("memory.failcnt");
  usage.used_with_swap = memory.number("memory.memsw.usage_in_bytes");
  usage.limit_with_swap = memory.number("memory.memsw.limit_in_bytes");
  usage.failures_with_swap = memory.number("memory.memsw.failcnt");
  return usage;
}

Reading v2_limit(const Folder& cgroup, const std::string& name) {
  const std::string text = cgroup.read(name);
  return trim(text) == "max" ? kNoLimit : parse_number<double>(trim(text));
}

Usage read_v2(const Folder& cgroup) {
  Usage usage;
  const std::string times = cgroup.read("cpu.stat");
  usage.cpu_total = over(field(times, "usage_usec"), 1e6);
  usage.cpu_user = over(field(times, "user_usec"), 1e6);
  usage.cpu_system = over(field(times, "system_usec"), 1e6);
  usage.cpus = count_cpus(cgroup.read("cpuset.cpus.effective"));

  const std::string stat = cgroup.read("memory.stat");
  const std::string events = cgroup.read("memory.events");
  usage.rss = plus(field(stat, "anon"), field(stat, "swapcached").value_or(0));
  usage.cache = field(stat, "file");
  usage.shmem = field(stat, "shmem");
  usage.used = cgroup.number("memory.current");
  usage.peak = cgroup.number("memory.peak");
  usage.limit = v2_limit(cgroup, "memory.max");
  usage.failures = field(events, "oom");
  usage.oom_kills = field(events, "oom_kill");

  usage.used_with_swap = plus(usage.used, cgroup.number("memory.swap.current"));
  if (!usage.used_with_swap) return usage;
  const Reading swap_limit = v2_limit(cgroup, "memory.swap.max");
  usage.limit_with_swap =
      usage.limit == kNoLimit || swap_limit == kNoLimit ? kNoLimit : plus(usage.limit, swap_limit);
  usage.failures_with_swap = field(cgroup.read("memory.swap.events"), "fail");
  return usage;
}

}  // namespace

Usage read_usage(const CgroupTree& tree, const std::string& path) {
  return tree.v2 ? read_v2(Folder(tree.cpu, path)) : read_v1(tree, path);
}

}  // namespace jobsum::exporter::node
