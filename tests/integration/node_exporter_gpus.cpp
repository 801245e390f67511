#include <fmt/format.h>
#include <sys/stat.h>

#include <set>

#include "support/checks.hpp"
#include "support/fake_node.hpp"

namespace jobsum::test {
namespace node_exporter_gpus {

/// Two cards, and the jobs 7 and 8 of the users 1007 and 1008, with the processes 70 and 80.
struct GpuNode : FakeNode {
  GpuNode() {
    nvml.add_card(0, 87);
    nvml.add_card(1, 0);
    for (const int job : {7, 8}) {
      add_v2_cgroup(fmt::format("{}job_{}", kScope, job));
      add_process(10 * job, fmt::format("{}job_{}/step_0/user/task_0", kScope, job), 1000 + job);
    }
  }

  /// Like "GPU-0=7/1007 GPU-1=/".
  static std::string owners(const Scrape& scrape) {
    std::string text;
    for (const ScrapedSample& each : scrape.all("nvidia_gpu_memory_used_bytes"))
      text +=
          fmt::format(" {}={}/{}", each.labels.at("uuid"), each.labels.at("jobid"), each.labels.at("userid"));
    return text.empty() ? text : text.substr(1);
  }

  /// The second scrape far enough from the first.
  static Scrape profiled(const RunningExporter& exporter) {
    BOOST_TEST(lacks(exporter.scrape().text, "graphics_util"));
    BOOST_TEST(eventually([&] { return contains(exporter.scrape().text, "graphics_util"); }, 10s));
    return exporter.scrape();
  }
};

}  // namespace node_exporter_gpus

BOOST_FIXTURE_TEST_SUITE(node_exporter_gpus, GpuNode)

BOOST_AUTO_TEST_CASE(a_card_has_princetons_metrics_and_promtool_objects_only_to_their_names) {
  nvml.answer(
      "0.energy 1234500\n0.fan 40\n0.clock0 1100\n0.clock2 2600\n0.reasons 68\n0.ecc10 6\n0.gpm 1\n1.power "
      "!15");
  for (const int id : {1, 2, 3, 4, 5, 10, 11, 12, 13, 20, 21, 60, 61})
    nvml.answer(fmt::format("0.gpm{0} {0}", id));
  put("gpustat/0", "7 1007\n");
  const Scrape scrape = profiled(RunningExporter(command({"--collect.username"})));

  BOOST_TEST(contains(scrape.text,
                      "\nnvidia_gpu_duty_cycle{ordinal=\"0\",minor_number=\"3\",uuid=\"GPU-0\","
                      "name=\"NVIDIA H100\",GPU_I_ID=\"\",jobid=\"7\",userid=\"1007\"} 87\n"));
  const std::map<std::string, double> expected{{"memory_used_bytes", kGiB},
                                               {"memory_total_bytes", 80 * kGiB},
                                               {"power_usage_milliwatts", 250'000},
                                               {"energy_joules_total", 1234.5},
                                               {"temperature_celsius", 61},
                                               {"fanspeed_percent", 40},
                                               {"jobId", 7},
                                               {"jobUid", 1007},
                                               {"graphics_util_percent", 0.01},
                                               {"sm_util_percent", 0.02},
                                               {"sm_occupancy_percent", 0.03},
                                               {"integer_util", 0.04},
                                               {"any_tensor_util_percent", 0.05},
                                               {"dram_bw_util_percent", 0.1},
                                               {"fp64_util_percent", 0.11},
                                               {"fp32_util_percent", 0.12},
                                               {"fp16_util_percent", 0.13},
                                               {"pcie_tx_per_sec", 20 * kMiB},
                                               {"pcie_rx_per_sec", 21 * kMiB},
                                               {"nvlink_total_rx_per_sec", 60 * kMiB},
                                               {"nvlink_total_tx_per_sec", 61 * kMiB}};
  for (const auto& [name, value] : expected)
    BOOST_TEST(near(scrape.value("nvidia_gpu_" + name, {{"jobid", "7"}}), value, 1e-9), name);
  BOOST_TEST(near(scrape.value("nvidia_gpu_num_devices"), 2, 0));
  BOOST_TEST(near(scrape.value("nvidia_gpu_clock", {{"type", "mem"}}), 2600, 0));
  BOOST_TEST(near(scrape.value("nvidia_gpu_clock_event_reason", {{"reason", "swpowercap,hwthermalslowdown"}}),
                  68, 0));
  BOOST_TEST(
      near(scrape.value("nvidia_gpu_ecc_errors", {{"error", "uncorrected"}, {"counter", "volatile"}}), 6, 0));

  const std::set<std::string> inherited{"cgroup_memory_fail_count", "cgroup_memsw_fail_count",
                                        "nvidia_gpu_jobId", "nvidia_gpu_jobUid",
                                        "nvidia_gpu_power_usage_milliwatts"};
  for (const std::string& line : scrape.objections()) {
    const std::string name = line.substr(0, line.find(' '));
    BOOST_TEST((inherited.contains(name) || name.ends_with("_per_sec")), line);
  }
  const std::string manual = read_file(source_path("docs/node-exporter.md"));
  for (const ScrapedSample& sample : scrape.samples)
    BOOST_TEST((manual.find("`" + sample.name + "`") != std::string::npos),
               sample.name << " is not in the manual");
}

BOOST_AUTO_TEST_CASE(one_failed_call_costs_one_metric) {
  const std::size_t all = scrape_once().all("nvidia_gpu_duty_cycle").size();
  nvml.answer("0.power !999\n1.name !999\ncount 3\n2.handle !15");
  const Scrape scrape = scrape_once();
  BOOST_TEST(all == 2U);
  for (const char* name : {"nvidia_gpu_duty_cycle", "nvidia_gpu_temperature_celsius"})
    BOOST_TEST(scrape.all(name).size() == all);
  BOOST_TEST(scrape.all("nvidia_gpu_power_usage_milliwatts").at(0).labels.at("ordinal") == "1");
  BOOST_TEST(near(scrape.value("nvidia_gpu_last_error", {{"ordinal", "0"}}), 999, 0));
  BOOST_TEST(near(scrape.value("nvidia_gpu_last_error", {{"ordinal", "2"}}), 15, 0));
}

BOOST_AUTO_TEST_CASE(profiling_can_be_left_alone) {
  nvml.answer("0.gpm !999");
  BOOST_TEST(scrape_once().all("nvidia_gpu_last_error").size() == 1U);
  BOOST_TEST(scrape_once({"--disable.gpm"}).all("nvidia_gpu_last_error").empty());
}

BOOST_AUTO_TEST_CASE(a_name_stays_text) {
  nvml.answer("0.name a\"} 1 \\ \xff");
  const Scrape scrape = scrape_once();
  BOOST_TEST(scrape.all("nvidia_gpu_duty_cycle").at(0).labels.at("name") == "a\"} 1 \\ \\xff");
  for (const std::string& line : scrape.objections()) BOOST_TEST(lacks(line, "parsing error"));
}

BOOST_AUTO_TEST_CASE(each_mig_slice_has_its_own_memory_activity_and_job) {
  nvml.answer(
      "1.mig 1 1\n1.slots 7\n1.gpm 1\n1.energy 5\n1:3.gpm1 42\n1:5.gpm1 7\n"
      "1/0.instance 3\n1/0.uuid MIG-a\n1/0.memory 100 70 30\n1/4.instance 5\n1/4.uuid MIG-b\n1/4.memory 200 "
      "0 200");
  put("gpustat/MIG-a", "7 1007\n");
  put("gpustat/1.5", "8\n");
  put("gpustat/1", "8 1008\n");
  const Scrape scrape = profiled(RunningExporter(command()));
  BOOST_TEST(owners(scrape) == "GPU-0=/ GPU-1=/ MIG-a=7/1007 MIG-b=8/1008");
  const LabelValues slice{{"GPU_I_ID", "3"}, {"ordinal", "1"}, {"minor_number", "2"}};
  BOOST_TEST(near(scrape.value("nvidia_gpu_memory_used_bytes", slice), 30, 0));
  BOOST_TEST(near(scrape.value("nvidia_gpu_graphics_util_percent", slice), 0.42, 1e-9));
  BOOST_TEST(near(scrape.value("nvidia_gpu_power_usage_milliwatts", slice), 250'000, 0));
  BOOST_TEST(scrape.all("nvidia_gpu_energy_joules_total").size() == 1U);
  BOOST_TEST(scrape.all("nvidia_gpu_duty_cycle", {{"ordinal", "1"}}).empty());
}

BOOST_AUTO_TEST_CASE(a_stale_or_odd_file_is_ignored) {
  const RunningExporter exporter(command());
  put("gpustat/GPU-0", "6 1006\n");
  put("gpustat/0", "7 1007\n");
  put("gpustat/1", "6 1006\n");
  BOOST_TEST(owners(exporter.scrape()) == "GPU-0=7/1007 GPU-1=/");
  put("gpustat/0", "7\"x\n");
  std::filesystem::remove(path("gpustat/1"));
  mkfifo(path("gpustat/1").c_str(), 0600);
  BOOST_TEST(owners(exporter.scrape()) == "GPU-0=/ GPU-1=/");
  // Where Slurm makes no cgroups, nothing says that a job has ended.
  std::filesystem::remove_all(path("cgroup/system.slice"));
  BOOST_TEST(owners(exporter.scrape()) == "GPU-0=6/1006 GPU-1=/");
}

BOOST_AUTO_TEST_CASE(a_process_corrects_a_wrong_index_for_the_rest_of_the_job) {
  const RunningExporter exporter(command());
  put("gpustat/0", "7 1007\n");
  BOOST_TEST(owners(exporter.scrape()) == "GPU-0=7/1007 GPU-1=/");
  nvml.answer("1.pids 70");
  BOOST_TEST(owners(exporter.scrape()) == "GPU-0=/ GPU-1=7/1007");
  put("gpustat/1", "8 1008\n");
  BOOST_TEST(owners(exporter.scrape()) == "GPU-0=8/1008 GPU-1=7/1007");
  nvml.answer("1.pids ");
  BOOST_TEST(owners(exporter.scrape()) == "GPU-0=8/1008 GPU-1=7/1007");
}

BOOST_AUTO_TEST_CASE(a_job_keeps_the_idle_one_of_its_two_gpus) {
  for (const char* file : {"gpustat/0", "gpustat/1"}) put(file, "7 1007\n");
  nvml.answer("1.pids 70");
  BOOST_TEST(owners(scrape_once()) == "GPU-0=7/1007 GPU-1=7/1007");
}

BOOST_AUTO_TEST_CASE(processes_alone_name_every_job_on_a_gpu_but_no_impostor) {
  std::string strangers;
  for (int pid = 1000; pid < 1100; ++pid) strangers += std::to_string(pid) + " ";
  add_process(90, "user.slice/slurmstepd.scope/job_7", 1009);
  put("proc/80/cgroup", "5:pids:/system.slice/slurmd.service\n4:memory:/slurm_n1/uid_1008/job_8/step_0\n");
  nvml.answer("0.pids " + strangers + "70\n0.graphics_pids 80\n1.pids 90");
  BOOST_TEST(owners(scrape_once()) == "GPU-0=7/1007 GPU-0=8/1008 GPU-1=/");
}

BOOST_AUTO_TEST_CASE(a_job_whose_cgroup_has_a_sluid_holds_its_gpus_by_number) {
  const std::string job = std::string(kScope) + "s8G2M4QX7T1B00";
  add_v2_cgroup(job);
  add_process(90, job + "/step_batch/slurm", 0, "slurmstepd: [9.batch stepmgr]");
  add_process(91, job + "/step_batch/user/task_0", 1009);
  nvml.answer("0.pids 91");
  put("gpustat/1", "6 1006\n");
  const RunningExporter exporter(command());
  BOOST_TEST(owners(exporter.scrape()) == "GPU-0=9/1009 GPU-1=/");
  for (const char* file : {"gpustat/0", "gpustat/1"}) put(file, "9 1009\n");
  BOOST_TEST(owners(exporter.scrape()) == "GPU-0=9/1009 GPU-1=9/1009");
}

BOOST_AUTO_TEST_CASE(cgroups_are_served_while_the_driver_is_absent_down_or_hung) {
  const auto check = [](const Scrape& scrape, double up) {
    BOOST_TEST(scrape.all("cgroup_cpus").size() == 2U);
    BOOST_TEST(near(scrape.value("jobsum_nvml_up"), up, 0));
    BOOST_TEST(scrape.all("nvidia_gpu_duty_cycle").empty() == (up == 0));
  };
  nvml.answer("init !9");
  RunningExporter exporter(command());
  check(exporter.scrape(), 0);
  BOOST_TEST(contains(exporter.log(), "NVML cannot start (error 9)"));
  nvml.answer("init 0");
  check(exporter.scrape(), 1);
  nvml.answer("1.power hang");
  for (int i = 0; i < 2; ++i) check(exporter.scrape(), 0);
  nvml.answer("1.power 1");
  BOOST_TEST(eventually([&] { return exporter.scrape().value("jobsum_nvml_up") == 1; }));

  Words without_driver = command();
  without_driver.back() = "--path.nvml=" + path("proc/70/status").string();
  for (const Scrape& scrape : {RunningExporter(without_driver).scrape(), scrape_once({"--disable.gpu"})}) {
    BOOST_TEST(scrape.all("cgroup_cpus").size() == 2U);
    BOOST_TEST(lacks(scrape.text, "nv"));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
