#include <fmt/format.h>
#include <slurm/slurm_version.h>

#include <csignal>
#include <future>

#include "jobsum/slurm/accounting.hpp"
#include "support/checks.hpp"
#include "support/real_jobs.hpp"

namespace jobsum::test {
namespace rival_controller {

/// Real jobs with no trigger, in a database with snapshot isolation.
struct Case {
  Case() {
    sandbox.sql("SET GLOBAL innodb_snapshot_isolation = ON; DROP TRIGGER IF EXISTS slow");
    sandbox.configure(kRunsAreShort + "[store]\ntake_turns = true");
    log_before = sandbox.log("slurmdbd").size();
  }

  ~Case() { BOOST_TEST(lacks(sandbox.log("slurmdbd").substr(log_before), "Record has changed")); }

  static Sandbox& cluster() {
    static Sandbox one({"--slurm-conf=KillWait=120"});
    return one;
  }

  void await_end(const std::string& job) const {
    BOOST_TEST_REQUIRE(eventually([&] {
      return sandbox.sql("SELECT MIN(time_end) > 0 FROM lab_job_table WHERE id_job = " + job) == "1";
    }));
  }

  [[nodiscard]] std::string ended_job() const {
    std::string job = stubborn_job({});
    let_end(job);
    await_end(job);
    return job;
  }

  [[nodiscard]] Finished backfill(const std::string& job) const {
    return sandbox.jobsum({"backfill", "--jobs", job});
  }

  /// Its batch step outlives a cancellation. Returns once its start is recorded in full, which before 24.11
  /// takes seconds and bypasses slurmctld's queue.
  [[nodiscard]] std::string stubborn_job(const Words& options) const {
    std::string job = sandbox.submit(
        options,
        "trap '' TERM; touch began.$SLURM_JOB_ID; until [ -e may_end.$SLURM_JOB_ID ]; do sleep 0.1; done");
    BOOST_TEST_REQUIRE(
        eventually([&] { return std::filesystem::exists(sandbox.path("work/began." + job)); }));
    BOOST_TEST_REQUIRE(eventually([&] {
      return sandbox.sql(
                 "SELECT COUNT(*) FROM lab_job_table JOIN lab_step_table USING (job_db_inx) WHERE "
                 "time_eligible AND id_job = " +
                 job) == "1";
    }));
    return job;
  }

  void cancel_and_expect_waiting(const std::string& job) const {
    sandbox.slurm({"scancel", job});
    await_end(job);
    const Finished early = backfill(job);
    BOOST_TEST(early.status == 1);
    BOOST_TEST(contains(early.out, "0 failed, 1 waiting for samples or steps"));
    BOOST_TEST(
        sandbox.sql("SELECT IFNULL(admin_comment, '') = '' FROM lab_job_table WHERE state = 4 AND id_job = " +
                    job) == "1");
  }

  void let_end(const std::string& job) const {
    write_file(sandbox.path("work/may_end." + job), "");
    sandbox.wait_until_gone(job);
  }

  Sandbox& sandbox = cluster();
  std::size_t log_before = 0;
};

}  // namespace rival_controller

BOOST_FIXTURE_TEST_SUITE(rival_controller, Case)

BOOST_AUTO_TEST_CASE(a_writer_waits_for_the_ends_that_a_restarted_slurmctld_sends_again) {
  const std::string job = ended_job();
  // slurmctld's update holds the record for a while, and changes it even within the second.
  sandbox.sql(
      "CREATE TRIGGER slow BEFORE UPDATE ON lab_job_table FOR EACH ROW SET NEW.mod_time = OLD.mod_time + 1 + "
      "SLEEP(IF(NEW.admin_comment <=> OLD.admin_comment, 4, 0))");
  // Its start may wait for those updates.
  std::future<void> restart = std::async(std::launch::async, [&] { sandbox.restart("slurmctld"); });
  BOOST_TEST_REQUIRE(eventually([&] {
    return sandbox.sql("SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User sleep'") ==
           "1";
  }));
  const Finished done = backfill(job);
  restart.get();
  // Before 23.11 it sends them before it opens its port, so the two meet. slurmdbd survives, and the write is
  // tried again.
  if (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 11, 0)) log_before = sandbox.log("slurmdbd").size();
  BOOST_TEST(done.status == 0, done.err);
  BOOST_TEST(sandbox.comment(job) == "JS1:Short");
}

BOOST_AUTO_TEST_CASE(a_cancelled_job_is_written_only_once_its_steps_have_ended) {
  const std::string job = stubborn_job({});
  cancel_and_expect_waiting(job);
  let_end(job);
  BOOST_TEST(eventually([&] { return backfill(job).status == 0; }));
  BOOST_TEST(sandbox.comment(job) == "JS1:Short");
}

BOOST_AUTO_TEST_CASE(so_is_one_whose_steps_began_before_it_was_resized) {
  const std::string job = stubborn_job({"--nodes=2"});
  sandbox.slurm({"scontrol", "update", "job=" + job, "NumNodes=1"});
  BOOST_TEST_REQUIRE(eventually(
      [&] { return sandbox.sql("SELECT COUNT(*) FROM lab_job_table WHERE id_job = " + job) == "2"; }));
  cancel_and_expect_waiting(job);
  let_end(job);
}

BOOST_AUTO_TEST_CASE(a_step_whose_end_was_lost_holds_up_no_run_for_longer_than_slurm_waits_for_one) {
  const std::string job = ended_job();
  sandbox.sql(fmt::format(
      "UPDATE lab_job_table j JOIN lab_step_table s USING (job_db_inx) SET s.time_end = 0, s.time_start = "
      "s.time_start - 600, time_submit = time_submit - 600, j.time_start = j.time_start - 600, j.time_end = "
      "j.time_end - 600, time_eligible = time_eligible - 600 WHERE id_job = {}",
      job));
  BOOST_TEST(backfill(job).status == 0);
  BOOST_TEST(sandbox.comment(job) == "JS1:Short");
}

BOOST_AUTO_TEST_CASE(a_slurmctld_that_is_down_holds_up_no_write) {
  const std::string job = ended_job();
  sandbox.control("stop", {"slurmctld"});
  const Finished done = backfill(job);
  sandbox.control("start", {"slurmctld"});
  BOOST_TEST(done.status == 0, done.err);
  BOOST_TEST(sandbox.comment(job) == "JS1:Short");
}

BOOST_AUTO_TEST_CASE(a_slurmctld_that_does_not_answer_may_be_starting_so_nothing_is_written) {
  const std::string job = ended_job();
  const pid_t controller = std::stoi(sandbox.control("pid", {"slurmctld"}));
  kill(controller, SIGSTOP);
  std::future<std::string> node = std::async(std::launch::async, [&] {
    setenv("SLURM_CONF", sandbox.path("slurm.conf").c_str(), 1);
    slurm::Accounting store("");
    store.write_as(slurm::Writer::spank, true);
    const Run run = store.find(std::array{JobId{static_cast<std::uint32_t>(std::stoul(job))}}).at(0);
    Write write{&run, "JS1:Short"};
    return error_of([&] { store.write({&write, 1}); });
  });
  const std::string self = fmt::format("pid={},", getpid());
  BOOST_TEST(eventually([&] { return is_connected_to(sandbox.url("slurmctld"), self); }));
  BOOST_TEST(!is_connected_to(sandbox.url("slurmdbd"), self),
             "a node's worker waits on one of slurmdbd's few connections");
  const Finished done = backfill(job);
  BOOST_TEST(contains(node.get(), "slurmctld may still be sending"));
  kill(controller, SIGCONT);
  BOOST_TEST(done.status == 1);
  BOOST_TEST(contains(done.err, "slurmctld may still be sending"));
  BOOST_TEST(sandbox.comment(job) == "");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
