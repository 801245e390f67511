#include <fmt/format.h>

#include "jobsum/core/text.hpp"
#include "support/fake_node.hpp"
#include "support/real_jobs.hpp"

namespace jobsum::test {
namespace node_exporter_jobs {

boost::test_tools::assertion_result may_make_cgroups(boost::unit_test::test_unit_id /*unit*/) {
  const Finished probe = run({source_path("scripts/sandbox"), "cgroups"});
  boost::test_tools::assertion_result result(probe.status == 0);
  result.message() << probe.err;
  return result;
}

/// Real jobs in real cgroups, with both SPANK plugins and two stand-in GPUs on node1.
struct Lab {
  static Lab& instance() {
    static Lab lab;
    return lab;
  }

  StandInNvml nvml;
  Sandbox sandbox{{"--trigger=spank", "--gpus=2", "--node-exporter", exporter_program("node"),
                   "--exporter-flag=" + nvml.flag(), "--exporter-flag=--collect.fullslurm"}};
  std::string metrics = sandbox.url("sampler-node1") + "/metrics";
};

struct InLab {
  Sandbox& sandbox = Lab::instance().sandbox;
  std::string burn = fmt::format("'{}'", source_path("scripts/burn").string());

  static Scrape scrape() { return scrape_url(Lab::instance().metrics); }
  /// The first row that has one.
  [[nodiscard]] std::string sacct(const std::string& id, const std::string& field) const {
    return std::string(
        split(sandbox.slurm({"sacct", "-nP", "--noconvert", "-o", field, "-j", id}), "\n").at(0));
  }
};

}  // namespace node_exporter_jobs

BOOST_FIXTURE_TEST_SUITE(node_exporter_jobs, InLab, *boost::unit_test::precondition(may_make_cgroups))

BOOST_AUTO_TEST_CASE(a_real_jobs_summary_agrees_with_slurms_accounting) {
  const std::string job =
      sandbox.submit({"-N2", "--mem=500", "--acctg-freq=task=1"}, fmt::format("srun {} 1.5 200 3.5", burn));
  BOOST_TEST(eventually([&] {
    return scrape().value("cgroup_memory_rss_bytes", {{"jobid", job}, {"step", "0"}, {"task", ""}}) >
           200 * kMiB;
  }));
  const Summary summary = sandbox.stored_summary(job);
  const Totals totals = summary.totals();
  const std::string total_cpu = sacct(job, "TotalCPU");
  const double largest_task_bytes = std::stod(sacct(job + ".0", "MaxRSS"));
  BOOST_TEST_MESSAGE(
      fmt::format("jobsum: {} s, {} bytes on node2; sacct: {}, {} bytes", totals.cpu_seconds.value(),
                  summary.nodes.at("node2").used_memory_bytes.value(), total_cpu, largest_task_bytes));
  BOOST_TEST_REQUIRE(total_cpu.starts_with("00:0"));
  BOOST_TEST(near(totals.cpu_seconds, std::stod(total_cpu.substr(3)), 0.4));
  BOOST_TEST(summary.nodes.size() == 2U);
  for (const auto& [name, node] : summary.nodes) {
    BOOST_TEST(near(node.used_memory_bytes, largest_task_bytes, 20 * kMiB));
    BOOST_TEST(node.peak_memory_bytes.value() >= node.used_memory_bytes.value() - kMiB);
    BOOST_TEST(node.total_memory_bytes.value() == 500 * kMiB);
    BOOST_TEST(!node.oom_kills.has_value());
  }
  BOOST_TEST(totals.cpus.value() == std::stod(sacct(job, "AllocCPUS")));
}

BOOST_AUTO_TEST_CASE(the_report_shows_a_kill_and_a_peak_that_fell_between_scrapes) {
  const std::string job = sandbox.submit({"--mem=100"}, fmt::format("{} 0 300; sleep 4", burn));
  const Node node = sandbox.stored_summary(job).nodes.begin()->second;
  BOOST_TEST(near(node.oom_kills, 1, 0));
  BOOST_TEST(near(node.peak_memory_bytes, 100 * kMiB, 2 * kMiB));
  const std::string report = sandbox.jobsum({job}).checked();
  BOOST_TEST(contains(report, "OOM Kills: 1 process killed for lack of memory, on node"));
  BOOST_TEST(contains(report, "Memory Peak: "));
}

BOOST_AUTO_TEST_CASE(the_plugin_ties_an_idle_gpu_to_its_job_and_takes_no_word_from_the_user) {
  for (const int index : {0, 1}) Lab::instance().nvml.add_card(index, 0);
  const std::string job =
      sandbox.submit({"--gres=gpu:1", "--export=ALL,CUDA_VISIBLE_DEVICES=1,SLURM_JOB_GPUS=1"},
                     sandbox.until_sampled() + "; until [ -e go ]; do sleep 0.1; done");
  BOOST_TEST(eventually([&] {
    return scrape().value("nvidia_gpu_jobId", {{"ordinal", "0"}}) == std::stod(job);
  }));
  BOOST_TEST(read_file(sandbox.path("run/gpustat/0")) == job + " 0\n");
  BOOST_TEST(
      (std::filesystem::status(sandbox.path("run/gpustat/0")).permissions() == std::filesystem::perms{0644}));
  write_file(sandbox.path("work/go"), "");

  const auto gpus = sandbox.stored_summary(job).nodes.at("node1").gpus;
  BOOST_TEST(gpus.size() == 1U);
  BOOST_TEST(near(gpus.at("3").utilization_percent, 0, 0));
  BOOST_TEST(near(gpus.at("3").used_memory_bytes, kGiB, 0));
  BOOST_TEST(std::filesystem::is_empty(sandbox.path("run/gpustat")));
}

BOOST_AUTO_TEST_CASE(the_plugin_follows_no_link_and_fails_no_job_over_one) {
  const auto run_job = [&](const std::string& folder) {
    write_file(sandbox.path("plugstack.conf"), fmt::format("required {}/spank_jobsum_gpus.so gpustat={}\n",
                                                           plugin_folder(), sandbox.path(folder).string()));
    return sandbox.slurm({"srun", "--gres=gpu:1", "sh", "-c", "cat \"$0\"/0", sandbox.path(folder)});
  };
  std::filesystem::create_directories(sandbox.path("real"));
  write_file(sandbox.path("real/0"), "untouched");
  std::filesystem::create_directory_symlink("real", sandbox.path("link"));
  BOOST_TEST(run_job("link") == "untouched");
  BOOST_TEST(contains(sandbox.log("node1") + sandbox.log("node1-steps"), "jobsum: cannot open the folder"));

  std::filesystem::create_directories(sandbox.path("other"));
  std::filesystem::create_symlink("../real/0", sandbox.path("other/0"));
  BOOST_TEST(run_job("other").ends_with(" 0"));
  BOOST_TEST(read_file(sandbox.path("real/0")) == "untouched");
  BOOST_TEST(eventually([&] { return sandbox.slurm({"sinfo", "-hN", "-o", "%T"}) == "idle\nidle"; }));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
