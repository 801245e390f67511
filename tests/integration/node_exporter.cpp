#include <thread>

#include "support/checks.hpp"
#include "support/fake_node.hpp"

namespace jobsum::test {
namespace node_exporter {

void check_cgroup(const Scrape& scrape, const LabelValues& labels) {
  const std::map<std::string, double> expected{{"cpu_total_seconds", 12.5}, {"cpu_user_seconds", 10},
                                               {"cpu_system_seconds", 2.5}, {"cpus", 3},
                                               {"memory_rss_bytes", 1000},  {"memory_cache_bytes", 2000},
                                               {"memory_shmem_bytes", 300}, {"memory_used_bytes", 3100},
                                               {"memory_peak_bytes", 5000}, {"memory_total_bytes", 8000},
                                               {"memory_fail_count", 4},    {"memory_oom_kills_total", 1},
                                               {"memsw_used_bytes", 3150},  {"memsw_total_bytes", 8500},
                                               {"memsw_fail_count", 2}};
  for (const auto& [name, value] : expected)
    BOOST_TEST(near(scrape.value("cgroup_" + name, labels), value, 0), name << " in:\n" << scrape.text);
}

}  // namespace node_exporter

BOOST_FIXTURE_TEST_SUITE(node_exporter, FakeNode)

BOOST_AUTO_TEST_CASE(every_v1_layout_is_found) {
  for (const std::string top : {"slurm", "slurm_node_1"}) {
    const FakeNode node;
    node.add_v1_cgroup(top + "/uid_1200/job_7");
    node.add_v1_cgroup("slurmd/uid_1200/job_8");
    std::filesystem::rename(node.path("cgroup/cpuacct"), node.path("cgroup/cpu,cpuacct"));
    if (top == "slurm") std::filesystem::create_symlink("cpu,cpuacct", node.path("cgroup/cpuacct"));
    const Scrape scrape = node.scrape_once();
    check_cgroup(scrape, {});
    BOOST_TEST(contains(scrape.text, "\ncgroup_cpus{jobid=\"7\",step=\"\",task=\"\"} 3\n"));
    BOOST_TEST(contains(scrape.text, "\ncgroup_uid{jobid=\"7\"} 1200\n"));
  }
}

BOOST_AUTO_TEST_CASE(every_v2_layout_is_found) {
  for (const std::string scope :
       {"system.slice/slurmstepd.scope", "system.slice/node_1_slurmstepd.scope", "hpc.slice/slurmstepd.scope",
        "kubepods/pod1/abc/system.slice/slurmstepd.scope"}) {
    const FakeNode node;
    for (const char* name : {"/job_7", "/s8G2M4QX7T1B00", "/system", "/job_x"})
      node.add_v2_cgroup(scope + name);
    node.add_v2_cgroup("user.slice/slurmstepd.scope/job_9");
    const Scrape scrape = node.scrape_once();
    BOOST_TEST(scrape.all("cgroup_cpus").size() == 2U, scope);
    for (const char* id : {"7", "s8G2M4QX7T1B00"}) check_cgroup(scrape, {{"jobid", id}});
  }
}

BOOST_AUTO_TEST_CASE(a_job_on_two_slurmd_of_one_host_is_told_apart) {
  for (const std::string node : {"a", "b"}) add_v2_cgroup("system.slice/" + node + "_slurmstepd.scope/job_7");
  put("cgroup/system.slice/b_slurmstepd.scope/job_7/memory.current", "1\n");
  const Scrape both = scrape_once();
  check_cgroup(both, {{"slurm_node", "a"}});
  BOOST_TEST(near(both.value("cgroup_memory_used_bytes", {{"slurm_node", "b"}}), 1, 0));
  check_cgroup(scrape_once({"--slurm.node=a"}), {{"slurm_node", ""}});
  check_cgroup(scrape_once({"--path.slurmstepd.scope=/system.slice/a_slurmstepd.scope"}), {});
}

BOOST_AUTO_TEST_CASE(steps_and_tasks_come_on_request_with_their_parents_limits) {
  const std::string job = std::string(kScope) + "job_7";
  for (const char* part :
       {"", "/step_batch", "/step_batch/slurm", "/step_batch/user", "/step_batch/user/task_0"})
    add_v2_cgroup(job + part);
  for (const char* part : {"/step_batch", "/step_batch/user/task_0"}) {
    put("cgroup/" + job + part + "/memory.max", "max\n");
    put("cgroup/" + job + part + "/cpuset.cpus.effective", "\n");
  }
  BOOST_TEST(scrape_once().all("cgroup_cpus").size() == 1U);
  const Scrape scrape = scrape_once({"--collect.fullslurm"});
  BOOST_TEST(scrape.all("cgroup_cpus").size() == 3U);
  for (const char* task : {"", "0"}) check_cgroup(scrape, {{"step", "batch"}, {"task", task}});
}

BOOST_AUTO_TEST_CASE(v1_oom_kills_are_added_up_and_outlast_their_step) {
  for (const char* part : {"", "/step_1", "/step_1/task_0", "/step_10"})
    add_v1_cgroup(std::string("slurm/uid_0/job_7") + part);
  put("proc/vmstat", "oom_kill 4\n");
  const RunningExporter exporter(command({"--collect.fullslurm"}));
  const auto kills = [&](const char* step) {
    return exporter.scrape().value("cgroup_memory_oom_kills_total", {{"step", step}, {"task", ""}});
  };
  BOOST_TEST(near(kills("1"), 2, 0));
  std::filesystem::remove_all(path("cgroup/memory/slurm/uid_0/job_7/step_1"));
  put("cgroup/memory/slurm/uid_0/job_7/step_10/memory.oom_control", "oom_kill 2\n");
  put("proc/vmstat", "oom_kill 5\n");
  BOOST_TEST(near(kills(""), 5, 0));
}

BOOST_AUTO_TEST_CASE(the_user_of_a_v2_job_is_that_of_its_tasks_and_not_slurms_root) {
  const std::string job = std::string(kScope) + "job_7";
  add_v2_cgroup(job);
  add_process(10, job + "/step_extern/user/task_special", 0, "sleep");
  add_process(11, job + "/step_0/user/task_0", 0, "slurmstepd: [7.0]");
  const RunningExporter exporter(command({"--collect.username"}));
  BOOST_TEST(near(exporter.scrape().value("cgroup_uid"), -1, 0));
  add_process(11, job + "/step_0/user/task_0", 65534);
  BOOST_TEST(near(exporter.scrape().value("cgroup_info", {{"uid", "65534"}, {"username", "nobody"}}), 1, 0));
  BOOST_TEST(scrape_once().all("cgroup_info").empty());
}

BOOST_AUTO_TEST_CASE(what_the_kernel_does_not_say_is_left_out) {
  add_v1_cgroup("slurm/uid_0/job_7");
  std::filesystem::remove_all(path("cgroup/cpuacct"));
  put("cgroup/cpuset/slurm/uid_0/job_7/cpuset.cpus", "3-1\n");
  put("cgroup/memory/slurm/uid_0/job_7/memory.usage_in_bytes", "12 monkeys\n");
  put("cgroup/memory/slurm/uid_0/job_7/memory.oom_control", "oom_kill_disable 0\n");
  put("cgroup/memory/slurm/uid_0/job_7/memory.stat",
      "total_cache 4096\ntotal_active_file 4096\ntotal_inactive_file 4096\n");
  std::filesystem::create_directory(path("cgroup/memory/slurm/uid_0/job_8"));
  const Scrape scrape = scrape_once();
  for (const std::string name :
       {"cpu_total_seconds", "cpus", "memory_used_bytes", "memory_rss_bytes", "memory_oom_kills_total"})
    BOOST_TEST(lacks(scrape.text, "cgroup_" + name + "{"));
  BOOST_TEST(near(scrape.value("cgroup_memory_shmem_bytes"), 0, 0));  // And not 2^64 less a page.
  BOOST_TEST(lacks(scrape.text, "jobid=\"8\""));
}

BOOST_AUTO_TEST_CASE(jobs_that_end_during_a_scrape_cost_no_other_job) {
  add_v2_cgroup(std::string(kScope) + "job_9");
  const RunningExporter exporter(command({"--collect.fullslurm", "--collect.username"}));
  const std::jthread churn([&](const std::stop_token& stop) {
    for (int id = 0; !stop.stop_requested(); ++id) {
      for (const char* part : {"", "/step_0"})
        add_v2_cgroup(kScope + ("job_" + std::to_string(10 + id % 8)) + part);
      std::filesystem::remove_all(path("cgroup") / kScope / ("job_" + std::to_string(10 + (id + 4) % 8)));
    }
  });
  for (int i = 0; i < 20; ++i) check_cgroup(exporter.scrape(), {{"jobid", "9"}});
}

BOOST_AUTO_TEST_CASE(it_takes_the_flags_of_princetons_unit_files) {
  add_v1_cgroup("slurm/uid_0/job_7");
  const Scrape scrape =
      scrape_once({"--config.paths", "/slurm", "-web.disable-exporter-metrics", "-disable.gpm",
                   "--log.level=info", "--log.format=logfmt", "--no-collect.fullslurm"});
  check_cgroup(scrape, {});
  BOOST_TEST(lacks(scrape.text, "process_"));
  BOOST_TEST(scrape_once().value("process_resident_memory_bytes").value() > kMiB);
}

BOOST_AUTO_TEST_CASE(a_lost_root_fails_the_scrape_so_that_the_node_does_not_look_idle) {
  RunningExporter exporter(command());
  BOOST_TEST(exporter.scrape().all("cgroup_cpus").empty());
  std::filesystem::remove(path("cgroup"));
  BOOST_CHECK_EXCEPTION(std::ignore = exporter.scrape(), std::runtime_error,
                        [](const auto& error) { return contains(error.what(), "error: 500"); });
  BOOST_TEST(exporter.stop().status == 0);
  const Finished restart = run(command({"--web.listen-address=127.0.0.1:0"}));
  BOOST_TEST(restart.status == 1);
  BOOST_TEST(contains(restart.err, "set --path.cgroup.root"));
}

BOOST_AUTO_TEST_CASE(it_serves_tls_and_names_what_keeps_it_from_listening) {
  add_v1_cgroup("slurm/uid_0/job_7");
  const std::string certificate = path("cert");
  const std::string key = path("key");
  run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
       "/CN=node", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate})
      .checked();
  const RunningExporter exporter(command({"--web.tls-cert-file", certificate, "--web.tls-key-file", key}));
  BOOST_TEST(exporter.url().starts_with("https://127.0.0.1:"));
  check_cgroup(exporter.scrape({"--cacert", certificate}), {});

  const auto refuses = [&](const std::string& address, const Words& flags, int status,
                           const std::string& words) {
    const Finished finished = run(command(Words{"--web.listen-address", address} + flags));
    BOOST_TEST(finished.status == status);
    BOOST_TEST(contains(finished.err, words));
  };
  refuses(exporter.url().substr(8), {}, 1, "Address already in use");
  refuses("127.0.0.1:70000", {}, 2, "does not end in a port");
  refuses("127.0.0.1:0", {"--web.tls-cert-file", certificate}, 2, "requires --web.tls-key-file");
  refuses("127.0.0.1:0", {"--web.tls-cert-file", key, "--web.tls-key-file", key}, 1, "cannot serve TLS");
  refuses("127.0.0.1:0", {"--colect.username"}, 2, "--colect.username");
}

BOOST_AUTO_TEST_CASE(it_links_neither_slurm_nor_curl_nor_nvml) {
  const std::string libraries = run({"ldd", exporter_program("node")}).checked();
  for (const char* name : {"libslurm", "libcurl", "libnvidia"}) BOOST_TEST(lacks(libraries, name));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
