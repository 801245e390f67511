#include "support/fake_node.hpp"

#include <fmt/format.h>

namespace jobsum::test {

StandInNvml::StandInNvml() {
  std::filesystem::copy_file(STAND_IN_NVML, folder_ / "nvml.so");
  answer("init 0\ncount 0");
}

void StandInNvml::answer(const std::string& lines) {
  answers_ += lines + "\n";
  write_file(folder_ / "draft", answers_);
  std::filesystem::rename(folder_ / "draft", folder_ / "answers");
}

void StandInNvml::add_card(int index, int utilization_percent) {
  answer(
      fmt::format("count {1}\n{0}.uuid GPU-{0}\n{0}.name NVIDIA H100\n{0}.minor {2}\n{0}.rates {3} 5\n"
                  "{0}.memory 85899345920 84825604096 1073741824\n{0}.power 250000\n{0}.temperature0 61",
                  index, index + 1, 3 - index, utilization_percent));
}

FakeNode::FakeNode() {
  for (const char* name : {"cgroup", "proc", "gpustat"}) std::filesystem::create_directory(path(name));
}

void FakeNode::put(const std::string& name, std::string_view text) const {
  std::filesystem::create_directories(path(name).parent_path());
  write_file(path(name), text);
}

void FakeNode::add_v1_cgroup(const std::string& path) const {
  const std::string memory = "cgroup/memory/" + path + "/memory.";
  put("cgroup/cpuacct/" + path + "/cpuacct.usage", "12500000000\n");
  put("cgroup/cpuacct/" + path + "/cpuacct.stat", "user 1000\nsystem 250\n");
  put("cgroup/cpuset/" + path + "/cpuset.cpus", "0-1,8\n");
  put(memory + "stat",
      "cache 1\nrss 2\nshmem 3\ntotal_cache 2000\ntotal_rss_huge 7\ntotal_rss 1000\ntotal_shmem 300\n");
  put(memory + "usage_in_bytes", "3100\n");
  put(memory + "max_usage_in_bytes", "5000\n");
  put(memory + "limit_in_bytes", "8000\n");
  put(memory + "failcnt", "4\n");
  put(memory + "oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 1\n");
  put(memory + "memsw.usage_in_bytes", "3150\n");
  put(memory + "memsw.limit_in_bytes", "8500\n");
  put(memory + "memsw.failcnt", "2\n");
}

void FakeNode::add_v2_cgroup(const std::string& path) const {
  const std::string folder = "cgroup/" + path + "/";
  put(folder + "cpu.stat", "usage_usec 12500000\nuser_usec 10000000\nsystem_usec 2500000\n");
  put(folder + "cpuset.cpus.effective", "0-1,8\n");
  put(folder + "memory.stat",
      "anon_thp 7\ninactive_anon 9\nanon 900\nfile_mapped 5\nfile 2000\nshmem 300\nswapcached 100\n");
  put(folder + "memory.current", "3100\n");
  put(folder + "memory.peak", "5000\n");
  put(folder + "memory.max", "8000\n");
  put(folder + "memory.events", "low 0\nhigh 0\nmax 9\noom 4\noom_kill 1\noom_group_kill 0\n");
  put(folder + "memory.swap.current", "50\n");
  put(folder + "memory.swap.max", "500\n");
  put(folder + "memory.swap.events", "high 0\nmax 1\nfail 2\n");
}

void FakeNode::add_process(int pid, const std::string& path, int uid, const std::string& title) const {
  const std::string folder = fmt::format("proc/{}/", pid);
  put("cgroup/" + path + "/cgroup.procs", fmt::format("{}\n", pid));
  put(folder + "cgroup", "0::/" + path + "\n");
  put(folder + "cmdline", title);
  put(folder + "status",
      fmt::format("Name:\t{0}\nUid:\t{1}\t{1}\t{1}\t{1}\n", title.substr(0, title.find(':')), uid));
}

Words FakeNode::command(const Words& flags) const {
  return Words{exporter_program("node"), "--path.cgroup.root", path("cgroup"),
               "--path.proc.root",       path("proc"),         "--path.gpustat",
               path("gpustat"),          nvml.flag()} +
         flags;
}

}  // namespace jobsum::test
