#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "support/real_jobs.hpp"

namespace jobsum::test {
namespace jobcomp_plugin {

struct Cluster {
  static Sandbox& instance() {
    static Sandbox sandbox({"--trigger", "jobcomp"});
    return sandbox;
  }

  Sandbox& sandbox = instance();
  ReadLog log = [this] { return sandbox.log("slurmctld"); };
  std::string usual_conf = read_file(sandbox.path("slurm.conf"));

  /// Until the case ends, JobCompLoc names another configuration, by which every run is short.
  void make_runs_short() const {
    write_file(sandbox.path("other.toml"), "[prometheus]\nurl = '" + sandbox.url() + "'\n" + kRunsAreShort);
    write_file(sandbox.path("slurm.conf"),
               usual_conf + "JobCompLoc=" + sandbox.path("other.toml").string() + "\n");
    reconfigure(sandbox);
  }

  void teardown() const {
    if (read_file(sandbox.path("slurm.conf")) == usual_conf) return;
    write_file(sandbox.path("slurm.conf"), usual_conf);
    reconfigure(sandbox);
  }

  /// The comments of all the job's records, oldest first, once that many have one.
  [[nodiscard]] std::vector<std::string> comments(const std::string& job, std::size_t count) const {
    std::vector<std::string> all;
    const bool stored = eventually([&] {
      const std::string lines = sandbox.slurm({"sacct", "-DXnP", "-o", "AdminComment", "-j", job});
      const auto parts = split(lines, "\n");
      all.assign(parts.begin(), parts.end());
      return all.size() == count;
    });
    BOOST_TEST_REQUIRE(stored, log());
    return all;
  }
};

std::string burn(const std::string& amounts) {
  return "'" + source_path("scripts/burn").string() + "' " + amounts;
}

boost::test_tools::assertion_result may_trace(boost::unit_test::test_unit_id /*unit*/) {
  constexpr unsigned long kCapSysPtrace = 1UL << 19U;
  const std::string status = read_file("/proc/self/status");
  const std::string scope = read_file("/proc/sys/kernel/yama/ptrace_scope");
  const bool capable =
      (std::stoul(status.substr(status.find("CapEff:") + 7), nullptr, 16) & kCapSysPtrace) != 0;
  boost::test_tools::assertion_result result(scope.empty() || scope == "0\n" || (capable && scope != "3\n"));
  result.message() << "it needs ptrace";
  return result;
}

}  // namespace jobcomp_plugin

BOOST_FIXTURE_TEST_SUITE(jobcomp_plugin, Cluster)

BOOST_AUTO_TEST_CASE(each_task_of_a_real_array_and_each_het_component_gets_its_own) {
  const std::string array =
      sandbox.submit({"--array=1-2", "--mem=500"}, burn("0 ${SLURM_ARRAY_TASK_ID}00 4"));
  // The sampler goes by SLURM_JOB_ID, where Slurm puts the leader's id; a cgroup has the component's.
  const std::string het = sandbox.submit(
      {"--mem=300", ":", "--mem=400"},
      "srun " + burn("0 50 4") + " : env SLURM_JOB_ID=$SLURM_JOB_ID_HET_GROUP_1 " + burn("0 150 4"));
  const auto used_mib = [&](const std::string& job) {
    return *sandbox.stored_summary(job).totals().used_memory_bytes / kMiB;
  };
  BOOST_TEST(near(used_mib(array + "_1"), 106, 8));
  BOOST_TEST(near(used_mib(array + "_2"), 206, 8));
  BOOST_TEST(near(used_mib(het + "+0"), 58, 10));
  BOOST_TEST(near(used_mib(het + "+1"), 156, 8));
}

BOOST_AUTO_TEST_CASE(a_job_that_really_shrinks_counts_its_cpu_time_once) {
  const std::string job = sandbox.submit(
      {"-N2"}, "srun " + burn("1.5 10 3.5") + "; scontrol update job=$SLURM_JOB_ID NodeList=node1; sleep 4");
  const auto stored = comments(job, 2);
  BOOST_TEST(near(js1::decode(stored[0]).totals().cpu_seconds, 3.1, 0.4));
  const Summary after = js1::decode(stored[1]);
  BOOST_TEST(after.nodes.size() == 1U);
  BOOST_TEST(near(after.totals().cpu_seconds, 0, 0.2));
  BOOST_TEST(near(after.elapsed_seconds, 4.5, 1.5));
}

BOOST_AUTO_TEST_CASE(jobcomploc_names_the_configuration_and_someone_elses_comment_stays_and_is_logged) {
  make_runs_short();
  const std::string foreign = sandbox.submit({"--hold"}, "true");
  sandbox.slurm({"scontrol", "update", "job=" + foreign, "AdminComment=ours"});
  sandbox.slurm({"scontrol", "release", foreign});
  BOOST_TEST(comments(sandbox.submit({}, "sleep 2"), 1).front() == "JS1:Short");
  BOOST_TEST(
      eventually([&] { return contains(log(), "job " + foreign + ": its AdminComment is someone else's"); }));
  BOOST_TEST(sandbox.comment(foreign) == "ours");
}

BOOST_AUTO_TEST_CASE(
    there_is_one_worker_after_a_crash_a_reconfigure_and_a_restart_and_none_without_slurmctld) {
  pid_t worker = worker_after(sandbox, 0);
  kill(worker, SIGKILL);
  worker = worker_after(sandbox, worker);
  BOOST_TEST(contains(log(), "the worker ended with signal 9"));
  sandbox.slurm({"scontrol", "reconfigure"});
  worker = worker_after(sandbox, worker);
  sandbox.slurm({"sacct", "-c"});
  BOOST_TEST(worker_after(sandbox, 0) == worker);
  // The orderly stop comes first: it saves the earlier jobs' ends, which a kill could make Slurm forget.
  for (const Words& how : {Words{}, Words{"--kill"}}) {
    sandbox.control("stop", Words{"slurmctld"} + how);
    BOOST_TEST(eventually([&] { return workers(sandbox).empty(); }, 5s));
    sandbox.control("start", {"slurmctld"});
    worker = worker_after(sandbox, worker);
  }
}

BOOST_AUTO_TEST_CASE(a_worker_that_will_not_end_does_not_hold_up_a_reconfigure,
                     *boost::unit_test::precondition(may_trace)) {
  // Its parent cannot reap it before its tracer has, which to the parent is like uninterruptible sleep.
  const pid_t worker = worker_after(sandbox, 0);
  BOOST_TEST_REQUIRE(ptrace(PTRACE_SEIZE, worker, nullptr, nullptr) == 0);
  BOOST_TEST(run(sandbox.inside({"timeout", "8", "scontrol", "reconfigure"})).status == 0);
  BOOST_TEST(run(sandbox.inside({"timeout", "8", "squeue"})).status == 0);
  BOOST_TEST(eventually(
      [&] { return contains(log(), std::to_string(worker) + ", was killed but has not ended"); }, 8s));
  kill(worker, SIGKILL);
  waitpid(worker, nullptr, __WALL);
  std::ignore = worker_after(sandbox, worker);
}

BOOST_AUTO_TEST_CASE(a_daemonized_slurmctld_has_one_worker_after_a_reconfigure_and_the_next_job_is_stored) {
  sandbox.control("stop", {"slurmctld"});
  // From 23.11 it then forks a new slurmctld at a reconfigure, and for a moment both run.
  sandbox.control("start", {"daemonized", "slurmctld"});
  BOOST_TEST(eventually([&] { return run(sandbox.inside({"squeue"})).status == 0; }));
  reconfigure(sandbox);
  const pid_t worker = worker_after(sandbox, 0);
  BOOST_TEST(comments(sandbox.submit({}, sandbox.until_sampled()), 1).size() == 1U);
  BOOST_TEST(worker_after(sandbox, 0) == worker);

  const std::string process = "/proc/" + std::string(trim(read_file(sandbox.path("run/slurmctld.pid"))));
  sandbox.slurm({"scontrol", "shutdown", "slurmctld"});
  BOOST_TEST(eventually([&] { return !std::filesystem::exists(process) && workers(sandbox).empty(); }));
  sandbox.control("start", {"slurmctld"});
}

BOOST_AUTO_TEST_CASE(the_worker_inherits_no_descriptor_blocked_signal_or_variable_of_slurmctld) {
  const std::filesystem::path process = "/proc/" + std::to_string(worker_after(sandbox, 0));
  // It blocks SIGHUP itself.
  BOOST_TEST(
      eventually([&] { return contains(read_file(process / "status"), "SigBlk:\t0000000000000001"); }, 5s));
  BOOST_TEST(read_file(process / "environ") == "SLURM_CONF=" + sandbox.path("slurm.conf").string() + '\0');
  for (const auto& descriptor : std::filesystem::directory_iterator(process / "fd")) {
    std::error_code closed;
    const std::string target = std::filesystem::read_symlink(descriptor, closed);
    BOOST_TEST(!target.ends_with(".pid"));
    BOOST_TEST((!target.starts_with("pipe:") || std::stoi(descriptor.path().filename()) <= 2), target);
  }
}

BOOST_AUTO_TEST_CASE(it_catches_up_after_prometheus_was_down) { check_prometheus_outage(sandbox, log); }
BOOST_AUTO_TEST_CASE(it_catches_up_after_slurmdbd_was_down) { check_slurmdbd_outage(sandbox, log); }

BOOST_AUTO_TEST_CASE(it_catches_up_after_the_configuration_was_broken) {
  check_broken_configuration(sandbox, log, [&] { sandbox.slurm({"scontrol", "reconfigure"}); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
