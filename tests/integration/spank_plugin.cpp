#include <csignal>

#include "support/real_jobs.hpp"

namespace jobsum::test {
namespace spank_plugin {

struct Cluster {
  static Sandbox& instance() {
    static Sandbox sandbox({"--trigger", "spank"});
    return sandbox;
  }

  Sandbox& sandbox = instance();
  ReadLog log = [this] { return read_file(sandbox.path("spool/node1/jobsum/worker.log")); };

  std::string usual_settings = read_file(sandbox.path("jobsum.toml"));

  ~Cluster() {
    BOOST_TEST(eventually([&] { return workers(sandbox).empty(); }), "a worker is left\n" + log());
    // So that one case's failure is not every later one's.
    run({"find", sandbox.path("spool"), "-path", "*/jobsum/[0-9]*", "-delete"});
    write_file(sandbox.path("jobsum.toml"), usual_settings);
  }
};

}  // namespace spank_plugin

BOOST_FIXTURE_TEST_SUITE(spank_plugin, Cluster)

BOOST_AUTO_TEST_CASE(every_task_of_a_burst_is_stored) {
  sandbox.configure(kRunsAreShort);
  const std::string array = sandbox.submit({"--array=1-40"}, "true");
  std::string all_short = "JS1:Short";
  for (int task = 2; task <= 40; ++task) all_short += "\nJS1:Short";
  BOOST_TEST(eventually([&] { return sandbox.comment(array) == all_short; }), sandbox.comment(array) + log());
}

BOOST_AUTO_TEST_CASE(a_node_that_a_running_job_gave_up_writes_only_the_run_that_ended) {
  sandbox.configure(kRunsAreShort);
  // slurmdbd loses one of the two records if a job is resized within the second of its submission.
  const std::string job = sandbox.submit(
      {"-N2"},
      "sleep 1.1; scontrol update job=$SLURM_JOB_ID NodeList=node1; until [ -e end ]; do sleep 0.1; done");
  const auto records = [&] {
    return sandbox.slurm({"sacct", "-DXnP", "-o", "State,AdminComment", "-j", job});
  };
  BOOST_TEST(eventually([&] { return records().starts_with("RESIZING|JS1:"); }), records());
  BOOST_TEST(records().ends_with("\nRUNNING|"), records());
  write_file(sandbox.path("work/end"), "");
  BOOST_TEST(eventually([&] { return contains(records(), "\nCOMPLETED|JS1:"); }), records());
}

BOOST_AUTO_TEST_CASE(an_allocation_without_a_step_is_stored) {
  sandbox.configure(kRunsAreShort);
  sandbox.slurm({"salloc", "--job-name=stepless", "-N2", "true"});
  BOOST_TEST(eventually([&] {
    return sandbox.slurm({"sacct", "-XnP", "-o", "AdminComment", "--name=stepless"}).starts_with("JS1:");
  }));
}

BOOST_AUTO_TEST_CASE(each_component_of_a_het_job_is_stored) {
  sandbox.configure(kRunsAreShort);
  const std::string job = sandbox.submit({"-wnode1", ":", "-wnode2"}, "true");
  BOOST_TEST(eventually([&] { return sandbox.comment(job) == "JS1:Short\nJS1:Short"; }), log());
}

BOOST_AUTO_TEST_CASE(a_job_whose_first_node_died_is_stored_once_that_node_is_back) {
  const std::string job =
      sandbox.submit({"--no-requeue", "-wnode1"}, sandbox.until_sampled() + "; touch doomed; sleep 60");
  BOOST_TEST_REQUIRE(eventually([&] { return std::filesystem::exists(sandbox.path("work/doomed")); }));
  sandbox.control("stop", {"node1", "--kill"});
  sandbox.slurm({"scontrol", "update", "node=node1", "state=down", "reason=test"});
  const auto record = [&] { return sandbox.slurm({"sacct", "-XnP", "-o", "State,AdminComment", "-j", job}); };
  BOOST_TEST(eventually([&] { return record() == "NODE_FAIL|"; }));

  sandbox.control("start", {"node1"});
  BOOST_TEST(eventually([&] { return record().starts_with("NODE_FAIL|JS1:H"); }), log());
  run(sandbox.inside(
      {"scontrol", "update", "node=node1", "state=resume"}));  // It may have returned by itself.
  BOOST_TEST(eventually([&] { return sandbox.slurm({"sinfo", "-hN", "-o", "%T"}) == "idle\nidle"; }));
}

BOOST_AUTO_TEST_CASE(a_requeued_job_has_its_first_run_stored_and_keeps_no_worker_waiting) {
  const std::string job = sandbox.submit(
      {"--requeue"}, sandbox.until_sampled() + "; scontrol requeuehold $SLURM_JOB_ID; sleep 60");
  const auto records = [&] {
    return sandbox.slurm({"sacct", "-DXnP", "-o", "State,AdminComment", "-j", job});
  };
  BOOST_TEST(eventually([&] { return records().starts_with("REQUEUED|JS1:H"); }), records());
  BOOST_TEST(eventually([&] { return workers(sandbox).empty(); }));
  sandbox.slurm({"scancel", job});
}

// slurmdbd serves only 100 connections, and drops no idle one.
BOOST_AUTO_TEST_CASE(a_worker_that_waits_for_prometheus_holds_no_connection_to_slurmdbd) {
  const std::string job =
      sandbox.submit({}, sandbox.until_sampled() + "; touch sampled; until [ -e hung ]; do sleep 0.1; done");
  const pid_t prometheus = std::stoi(sandbox.control("pid", {"prometheus"}));
  BOOST_TEST(eventually([&] { return std::filesystem::exists(sandbox.path("work/sampled")); }));
  kill(prometheus, SIGSTOP);
  write_file(sandbox.path("work/hung"), "");
  BOOST_TEST(eventually([&] { return is_connected_to(sandbox.url()); }));
  BOOST_TEST(!is_connected_to(sandbox.url("slurmdbd")));
  kill(prometheus, SIGCONT);
  BOOST_TEST(sandbox.stored_summary(job).nodes.size() == 1U);
}

BOOST_AUTO_TEST_CASE(it_catches_up_after_prometheus_was_down) { check_prometheus_outage(sandbox, log); }
BOOST_AUTO_TEST_CASE(it_catches_up_after_slurmdbd_was_down) { check_slurmdbd_outage(sandbox, log); }
BOOST_AUTO_TEST_CASE(it_catches_up_after_the_configuration_was_broken) {
  check_broken_configuration(sandbox, log, [] {});
}

BOOST_AUTO_TEST_CASE(root_takes_no_configuration_that_others_can_write,
                     *boost::unit_test::precondition(is_root)) {
  using std::filesystem::perm_options;
  using std::filesystem::perms;
  sandbox.configure(kRunsAreShort);
  std::filesystem::permissions(sandbox.path("jobsum.toml"), perms::others_write, perm_options::add);
  const std::string job = sandbox.submit({}, "true");
  BOOST_TEST(eventually(
      [&] { return contains(log(), "others can write to " + sandbox.path("jobsum.toml").string()); }));
  BOOST_TEST(sandbox.comment(job) == "");
  std::filesystem::permissions(sandbox.path("jobsum.toml"), perms::others_write, perm_options::remove);
  BOOST_TEST(eventually([&] { return sandbox.comment(job) == "JS1:Short"; }));
}

BOOST_AUTO_TEST_CASE(root_takes_no_configuration_from_a_folder_that_others_can_write,
                     *boost::unit_test::precondition(is_root)) {
  const TemporaryFolder folder;
  std::filesystem::copy_file(sandbox.path("jobsum.toml"), folder / "jobsum.toml");
  std::filesystem::permissions(folder / "", std::filesystem::perms::all);
  const Process worker(sandbox.inside({jobsum_program(), "worker", "--config", folder / "jobsum.toml"}));
  BOOST_TEST(eventually([&] { return contains(worker.errors_so_far(), "run `chmod go-w "); }));
}

BOOST_AUTO_TEST_CASE(an_installed_and_required_plugin_finds_its_own_jobsum_and_drains_no_node_without_it) {
  const TemporaryFolder folder;
  run({"cmake", "--install", build_folder(), "--prefix", folder / "usr"}).checked();
  std::filesystem::rename(sandbox.path("jobsum.toml"), folder / "elsewhere.toml");
  const auto plugin =
      folder / "usr" / std::filesystem::relative(plugin_folder(), build_folder()) / "spank_jobsum.so";
  write_file(sandbox.path("plugstack.conf"),
             "required " + plugin.string() + " config=" + (folder / "elsewhere.toml").string() + "\n");
  check_burner(sandbox, submit_burner(sandbox));

  BOOST_TEST(eventually([&] { return workers(sandbox).empty(); }));
  write_file(folder / "usr/bin/jobsum", "not a program");
  const auto abandoned = sandbox.path("spool/node1/jobsum/7.1700000000");
  run({"touch", "-d", "-3 hours", abandoned}).checked();
  const std::string job = sandbox.submit({}, "true");
  sandbox.wait_until_gone(job);
  BOOST_TEST(sandbox.comment(job) == "");
  BOOST_TEST(!std::filesystem::exists(abandoned));
  BOOST_TEST(contains(sandbox.log("node1") + sandbox.log("node1-steps"),
                      "jobsum: cannot start " + (folder / "usr/bin/jobsum").string()));
  BOOST_TEST(sandbox.slurm({"sinfo", "-hN", "-o", "%T"}) == "idle\nidle");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
