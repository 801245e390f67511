#include <cmath>

#include "support/checks.hpp"
#include "support/scene.hpp"

namespace jobsum::test {
namespace dialects {

Course rising(double per_second) {
  return [=](double second) { return per_second * second; };
}

/// Every exporter here reports the same job: 2 of 4 CPUs busy, 1 of 8 GiB, and a GPU at 60% with 10 of 80
/// GiB.
struct Case : Scene {
  Labels host = {{"cluster", "lab"}, {"instance", "n1:9306"}};

  void check_cgroup(const std::string& name = "n1") {
    const Node found = summary().nodes.at(name);
    BOOST_TEST(found.cpu_seconds.value() == 1200);
    BOOST_TEST(found.used_memory_bytes.value() == kGiB);
    BOOST_TEST(found.cpus.value() == 4);
    BOOST_TEST(found.total_memory_bytes.value() == 8 * kGiB);
  }

  Gpu check_gpu(const std::string& gpu_id, const std::string& name = "n1") {
    const Node found = summary().nodes.at(name);
    BOOST_TEST_REQUIRE(found.gpus.size() == 1U);
    Gpu gpu = found.gpus.at(gpu_id);
    BOOST_TEST(gpu.utilization_percent.value() == 60);
    BOOST_TEST(gpu.used_memory_bytes.value() == 10 * kGiB);
    BOOST_TEST(gpu.total_memory_bytes.value() == 80 * kGiB);
    BOOST_TEST(!gpu.coverage.has_value());
    return gpu;
  }

  void add_dcgm(const Labels& labels, double utilization = 60, Scrapes scrapes = {}) {
    add("DCGM_FI_DEV_GPU_UTIL", labels, utilization, scrapes);
    add("DCGM_FI_DEV_FB_USED", labels, 10 * 1024, scrapes);
    add("DCGM_FI_DEV_FB_FREE", labels, 70 * 1024, scrapes);
  }

  void add_amd(const std::string& prefix, const Labels& labels, double utilization = 60) {
    add(prefix + "gpu_gfx_activity", labels, utilization);
    add(prefix + "gpu_used_vram", labels, 10 * 1024);
    add(prefix + "gpu_total_vram", labels, 80 * 1024);
  }

  // The allocation is larger than the exporters' figures, so that a test tells which of them was used.
  Case() { run.allocation = {16, 32 * kGiB, 1}; }
};

}  // namespace dialects

BOOST_FIXTURE_TEST_SUITE(dialects, Case)

BOOST_AUTO_TEST_CASE(princeton_gives_the_jobs_total_and_not_its_steps) {
  add_cgroup(on("n1:9306"));
  add_cgroup(on("n1:9306") + Labels{{"step", "batch"}}, 3, 5 * kGiB);
  add_cgroup(on("n1:9306") + Labels{{"step", "0"}, {"task", "1"}}, 3, 5 * kGiB);
  const Labels gpu = on("n1:9445") + Labels{{"minor_number", "2"}, {"ordinal", "0"}, {"name", "NVIDIA H100"}};
  add_gpu(gpu, 60);
  add("nvidia_gpu_power_usage_milliwatts", gpu, 300'000);
  add("nvidia_gpu_sm_util_percent", gpu, 0.42);
  check_cgroup();
  const Gpu found = check_gpu("2");
  BOOST_TEST(found.model == "NVIDIA H100");
  BOOST_TEST(found.energy_joules.value() == 300 * 600);
  BOOST_TEST(found.sm_activity_percent.value() == 42);
  BOOST_TEST(summary().coverage.value() == 1);
}

BOOST_AUTO_TEST_CASE(a_job_has_its_sluid_on_cpu_series_and_its_number_on_gpu_series) {
  run.sluid = "s5K1KKYAYG5D00";
  add_cgroup(on("n1:9306") + Labels{{"jobid", run.sluid}});
  add_gpu(on("n1:9445"), 60);
  check_cgroup();
  check_gpu("0");
}

BOOST_AUTO_TEST_CASE(treydock_v1_gives_the_jobs_own_path_only) {
  add_cgroup(host + Labels{{"cgroup", "/slurm/uid_1/job_" + id}});
  add("cgroup_memory_cache_bytes", host + Labels{{"cgroup", "/slurm/uid_1/job_" + id}}, 20 * kGiB);
  for (const std::string& other : {"9" + id, id + "5", id + "/step_0"}) {
    add_cgroup(host + Labels{{"cgroup", "/slurm/uid_1/job_" + other}}, 3, 5 * kGiB);
  }
  check_cgroup();
}

BOOST_AUTO_TEST_CASE(treydock_v2_leaves_out_the_page_cache_and_knows_sluids) {
  run.nodes = {"n1", "n2"};
  run.sluid = "s8G2M4QX7T1B00";
  for (const auto& [instance, folder] : {std::pair("n1:9306", "job_" + id), {"n2:9306", run.sluid}}) {
    const Labels labels{{"instance", instance}, {"cgroup", "/system.slice/slurmstepd.scope/" + folder}};
    add_cgroup(labels, 2, 21 * kGiB);
    add("cgroup_memory_cache_bytes", labels, 20 * kGiB);
  }
  check_cgroup("n1");
  check_cgroup("n2");
}

BOOST_AUTO_TEST_CASE(treydock_tells_the_slurmd_of_one_host_apart_by_their_paths) {
  run.nodes = {"n1", "n2", "n3"};
  for (const char* path :
       {"/slurm_n1/uid_1/job_", "/slurm_n2/uid_1/job_", "/system.slice/n3_slurmstepd.scope/job_"}) {
    add_cgroup({{"instance", "box:9306"}, {"cgroup", path + id}});
  }
  for (const std::string& name : run.nodes) check_cgroup(name);
}

BOOST_AUTO_TEST_CASE(the_old_nvidia_exporter_counts_only_while_the_job_holds_the_gpu) {
  const Scrapes longer{-290, 900};
  const auto held = [](double second) { return second > 0 && second < 590; };
  const auto add_card = [&](const std::string& instance, const std::string& minor, const Course& owner) {
    const Labels labels{
        {"cluster", "lab"}, {"instance", instance}, {"minor_number", minor}, {"uuid", "GPU-" + minor}};
    add("nvidia_gpu_jobId", labels, owner, longer);
    add(
        "nvidia_gpu_duty_cycle", labels, [=](double second) { return held(second) ? 60 : 100; }, longer);
    add(
        "nvidia_gpu_memory_used_bytes", labels,
        [=](double second) { return (held(second) ? 10 : 79) * kGiB; }, longer);
    add("nvidia_gpu_memory_total_bytes", labels, 80 * kGiB, longer);
  };
  run.end = *run.start + 615s;  // The scrape at 610 s is within the run, but shows the next job.
  add_card("n1:9445", "1", [&](double second) { return held(second) ? run.id : run.id + 1; });
  add_card("n1:9445", "0", [](double) { return 0; });
  add_card("spare:9445", "1", [&](double) { return run.id; });
  check_gpu("1");
  BOOST_TEST(summary().nodes.size() == 1U);
}

BOOST_AUTO_TEST_CASE(dcgm_names_its_host_and_has_an_energy_counter) {
  const Labels labels{{"instance", "127.9.9.9:9400"},
                      {"Hostname", "n1.example.org"},
                      {"gpu", "3"},
                      {"hpc_job", id},
                      {"modelName", "A100"}};
  add("DCGM_FI_DEV_GPU_UTIL", labels, 60);
  add("DCGM_FI_DEV_FB_USED", labels, 10 * 1024);
  add("DCGM_FI_DEV_FB_FREE", labels, 69 * 1024);
  add("DCGM_FI_DEV_FB_RESERVED", labels, 1024);
  add("DCGM_FI_DEV_POWER_USAGE", labels, 111);
  add("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", labels, [](double second) { return 7e9 + 250'000 * second; });
  BOOST_TEST(check_gpu("3").energy_joules.value() == 250 * 600);
}

BOOST_AUTO_TEST_CASE(dcgm_on_mig_goes_by_the_graphics_engine) {
  const Labels labels = host + Labels{{"hostname", "n1"}, {"gpu", "0"}, {"GPU_I_ID", "7"}, {"hpc_job", id}};
  add_dcgm(labels, 0);
  add("DCGM_FI_PROF_GR_ENGINE_ACTIVE", labels, 0.8);
  BOOST_TEST(node().gpus.at("0.7").utilization_percent.value() == 80);
}

BOOST_AUTO_TEST_CASE(a_shared_gpu_is_found_for_a_job_that_slurm_gave_only_shards) {
  run.allocation.gpus = 0;
  run.allocation.shares_gpus = true;
  for (const std::string& job : {id, "9" + id}) add_dcgm(host + Labels{{"gpu", "0"}, {"hpc_job", job}});
  check_gpu("0");
  BOOST_TEST(summary().shares_gpus);
  BOOST_TEST(summary().gpus == 1);
}

BOOST_AUTO_TEST_CASE(amd_with_or_without_its_prefix_works_beside_nvidia) {
  run.nodes = {"a1", "a2", "n1"};
  run.allocation.gpus = 3;
  add_amd("amd_", {{"instance", "a1:5000"},
                   {"job_id", id},
                   {"gpu_id", "2"},
                   {"gpu_partition_id", "0"},
                   {"card_model", "MI300X"}});
  add_amd("", {{"instance", "x:5000"},
               {"hostname", "a2"},
               {"job_id", id},
               {"gpu_id", "0"},
               {"gpu_partition_id", "NA"}});
  add_gpu(on("n1:9445"), 60);
  BOOST_TEST(check_gpu("2", "a1").model == "MI300X");
  check_gpu("0", "a2");
  check_gpu("0", "n1");
}

BOOST_AUTO_TEST_CASE(ceems_adds_user_and_system_time_and_lends_its_flags_to_both_vendors) {
  run.nodes = {"n1", "n2"};
  run.allocation.gpus = 2;
  for (const std::string& name : run.nodes) {
    const Labels labels{{"instance", name + ":9010"}, {"hostname", name}, {"manager", "slurm"}, {"uuid", id}};
    add("ceems_compute_unit_cpu_user_seconds_total", labels, rising(1.5));
    add("ceems_compute_unit_cpu_system_seconds_total", labels, rising(0.5));
    add("ceems_compute_unit_memory_rss_bytes", labels, kGiB);
    add("ceems_compute_unit_memory_total_bytes", labels, 8 * kGiB);
    add("ceems_compute_unit_cpus", labels, 4);
    add("ceems_compute_unit_gpu_index_flag", labels + Labels{{"index", "1"}, {"gpuuuid", "GPU-" + name}},
        0.25);
  }
  const Scrapes other_phase{-299, 900};
  add_dcgm({{"instance", "n1:9400"}, {"gpu", "1"}, {"gpuuuid", "GPU-n1"}}, 60, other_phase);
  add_dcgm({{"instance", "n1:9400"}, {"gpu", "0"}, {"gpuuuid", "GPU-other"}}, 5, other_phase);
  add_amd("amd_", {{"instance", "n2:5000"}, {"gpu_id", "1"}});
  add_amd("amd_", {{"instance", "n2:5000"}, {"gpu_id", "0"}}, 5);
  for (const std::string& name : run.nodes) {
    check_cgroup(name);
    check_gpu("1", name);
  }
}

BOOST_AUTO_TEST_CASE(slurm_job_exporter_is_summed_over_its_cores) {
  const Labels labels = host + Labels{{"slurmjobid", id}, {"user", "ana"}};
  for (const char* core : {"12", "13", "14", "15"}) {
    // One core misses a scrape, which must not pass for a reset of the sum.
    add("slurm_job_core_usage_total", labels + Labels{{"core", core}},
        [&](double second) { return core == std::string("13") && second == 100 ? NAN : 0.5e9 * second; });
  }
  add("slurm_job_memory_rss", labels, kGiB);
  add("slurm_job_memory_limit", labels, 8 * kGiB);
  const Labels gpu = labels + Labels{{"gpu", "0"}, {"gpu_type", "NVIDIA A100"}};
  add("slurm_job_utilization_gpu", gpu, 60);
  add("slurm_job_memory_usage_gpu", gpu, 10 * kGiB);
  add("slurm_job_memory_total_gpu", gpu, 80 * kGiB);
  check_cgroup();
  check_gpu("0");
}

BOOST_AUTO_TEST_CASE(of_two_exporters_the_earlier_wins_and_a_site_can_change_the_order) {
  add_cgroup(on("n1:9306"));
  add_cgroup(host + Labels{{"cgroup", "/slurm/uid_1/job_" + id}}, 3);
  check_cgroup();
  settings = R"(dialects = ["treydock-v1", "princeton-cgroup"])";
  BOOST_TEST(node().cpu_seconds.value() == 1800);
}

BOOST_AUTO_TEST_CASE(a_site_adds_a_dialect_in_its_configuration) {
  const Labels labels{{"instance", "collector:1"}, {"node", "n1"}, {"slurm_id", id}};
  add("our_cpu_ms", labels, rising(2000));
  add("our_anon_kib", labels, 1024 * 1024);
  add("our_limit", labels, 8 * kGiB);
  add("our_cpus", labels, 4);
  BOOST_TEST(!reduce().summary.has_value());
  settings = R"([[dialect]]
      name = "ours"
      job_label = "slurm_id"
      host_labels = "node"
      cpu_seconds = "our_cpu_ms in ms"
      memory_used = "our_anon_kib + our_shared_kib? in KiB"
      memory_total = "our_limit"
      cpus = "our_cpus")";
  check_cgroup();
}

BOOST_AUTO_TEST_CASE(one_backfill_follows_a_site_that_changed_exporters_and_asks_for_no_others) {
  const Time first_start = *run.start - 300 * 24h;
  for (int day = 0; day < 30; ++day) {
    run.start = first_start + day * 24h;
    run.end = *run.start + 600s;
    run.allocation.gpus = 0;
    id = std::to_string(++run.id);
    add_cgroup(day < 15 ? host + Labels{{"cgroup", "/system.slice/slurmstepd.scope/job_" + id}}
                        : on("n1:9306"));
    add_record();
  }
  load();
  const Finished done = sandbox.jobsum(
      {"backfill", "-d", "--since", format_time(first_start), "--until", format_time(*run.end)});
  BOOST_TEST(contains(done.out, "30 runs: 30 stored"));
  BOOST_TEST(contains(done.err, "slurmstepd"));
  BOOST_TEST(lacks(done.err, "nvidia"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
