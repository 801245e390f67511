#include "support/busy_cluster.hpp"

#include <fmt/format.h>

#include "support/checks.hpp"

namespace jobsum::test {

BusyCluster::BusyCluster()
    : Sandbox({"--no-nodes",
               "--slurm-conf=NodeName=spare NodeAddr=127.0.1.9 Port=1 CPUs=2 RealMemory=1000 State=DOWN",
               "--slurm-conf=PartitionName=short Nodes=node2,spare",
               "--slurm-conf=PartitionName=shut Nodes=node1 State=DOWN Hidden=YES",
               "--slurm-conf=PrivateData=jobs,partitions"}) {
  for (const char* device : {"gpu0", "gpu1"}) std::filesystem::create_symlink("/dev/null", path(device));
  write_file(path("gres.conf"),
             fmt::format("NodeName=node2 Name=gpu Type=a100 File={}[0-1]\n", path("gpu").string()));
  replace_setting("NodeName=node2 ", "NodeName=node2 Gres=gpu:a100:2 ");
  for (const char* node : {"node1", "node2"}) control("start", {node});

  std::ignore = submit({"-wnode1", "-c4", "--mem=1536M"}, "sleep 900");
  gpu_job = submit({"-wnode2", "--gres=gpu:a100:1", "--mem=100M"}, "sleep 900");
  std::ignore = submit({"--begin=now+1day", "-pmain,short"}, "true");
  slurm({"scancel", submit({"--hold"}, "true")});
  // Too irregular for the 64 bytes in which libslurm words an array's tasks.
  std::string tasks = "0,1";
  for (int task = 2; task < kHeldTasks; ++task) tasks += fmt::format(",{}", 3 * task);
  std::ignore = submit({"--hold", "--array=" + tasks, "-N2", "-c2", "--mem=1G", "-J", kArrayName}, "true");
  const auto queue = [&] { return slurm({"squeue", "-h", "-Si", "-o%t %r"}); };
  BOOST_TEST_REQUIRE(eventually([&] { return queue() == "R None\nR None\nPD BeginTime\nPD JobHeldUser"; }),
                     queue() << log("slurmctld"));
}

void BusyCluster::replace_setting(const std::string& old_text, const std::string& new_text) const {
  std::string settings = read_file(path("slurm.conf"));
  control("stop", {"slurmctld"});
  write_file(path("slurm.conf"), settings.replace(settings.find(old_text), old_text.size(), new_text));
  control("start", {"slurmctld"});
}

Words BusyCluster::exporter(const Words& flags, const Words& variables) const {
  const bool has_period = std::ranges::any_of(
      flags, [](const std::string& flag) { return flag.starts_with("--slurm.cache-period"); });
  return inside(variables + Words{exporter_program("cluster")} + flags +
                (has_period ? Words{} : Words{"--slurm.cache-period=1ms"}));
}

double BusyCluster::sdiag(const std::string& pattern) const {
  const std::string numbers = run({"grep", "-oP", pattern + R"(\D*\K\d+)"}, slurm({"sdiag"})).checked();
  return std::stod(numbers);
}

}  // namespace jobsum::test
