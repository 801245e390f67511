#include <slurm/slurm_version.h>

#include <regex>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "support/real_jobs.hpp"

namespace jobsum::test {
namespace job_lives {

/// Real jobs under the jobcomp plugin, with a slurmdbd that commits only once a second.
struct Cluster {
  static Sandbox& instance() {
    static Sandbox sandbox({"--trigger", "jobcomp"});
    const std::string settings = read_file(sandbox.path("slurmdbd.conf"));
    if (settings.find("CommitDelay") == std::string::npos) {
      write_file(sandbox.path("slurmdbd.conf"), settings + "CommitDelay=1\nMaxQueryTimeRange=0:10:00\n");
      sandbox.restart("slurmdbd");
    }
    return sandbox;
  }

  /// Waits until the job's records, oldest first, have those states, each with a comment that starts so.
  void expect(const std::string& job, const Words& beginnings) const {
    std::string records;
    const bool met = eventually([&] {
      records = sandbox.slurm({"sacct", "-DXnP", "-o", "State,AdminComment", "-j", job});
      return std::ranges::equal(
          split(records, "\n"), beginnings,
          [](std::string_view line, const std::string& start) { return line.starts_with(start); });
    });
    BOOST_TEST_REQUIRE(met, records);
  }

  void store_another_job() const { expect(sandbox.submit({}, sandbox.until_sampled()), {"COMPLETED|JS1:H"}); }

  void run_again(const std::string& job) const {
    BOOST_TEST_REQUIRE(eventually([&] {
      return sandbox.slurm({"squeue", "-ho", "%T", "-j", job}) == "PENDING";
    }));
    sandbox.slurm(
        {"scontrol", "update", "job=" + job, "StartTime=now+2"});  // Past its credential's revocation.
  }

  Sandbox& sandbox = instance();
};

}  // namespace job_lives

BOOST_FIXTURE_TEST_SUITE(job_lives, Cluster)

BOOST_AUTO_TEST_CASE(a_job_that_is_cancelled_while_it_waits_gets_nothing) {
  const std::string waiting = sandbox.submit({"--hold"}, "true");
  sandbox.slurm({"scancel", waiting});
  store_another_job();
  expect(waiting, {"CANCELLED"});
  BOOST_TEST(sandbox.comment(waiting) == "");
}

BOOST_AUTO_TEST_CASE(each_run_of_a_requeued_job_gets_its_own_summary) {
  const std::string job = sandbox.submit(
      {"--mem=500"}, "'" + source_path("scripts/burn").string() +
                         "' 0 $((100 + ${SLURM_RESTART_COUNT:-0} * 100)) 4; "
                         "[ -n \"$SLURM_RESTART_COUNT\" ] || { scontrol requeue $SLURM_JOB_ID; sleep 60; }");
  expect(job, {"REQUEUED|JS1:H", "PENDING"});
  run_again(job);
  expect(job, {"REQUEUED|JS1:H", "COMPLETED|JS1:H"});
  const std::string comments = sandbox.slurm({"sacct", "-DXnP", "-o", "AdminComment", "-j", job});
  BOOST_TEST(
      near(js1::decode(split(comments, "\n").at(0)).totals().used_memory_bytes, 108 * kMiB, 12 * kMiB));
  BOOST_TEST(
      near(js1::decode(split(comments, "\n").at(1)).totals().used_memory_bytes, 208 * kMiB, 12 * kMiB));
}

BOOST_AUTO_TEST_CASE(a_finished_job_that_is_requeued_keeps_its_summary_and_gets_another) {
  const std::string job = sandbox.submit({}, sandbox.until_sampled());
  expect(job, {"COMPLETED|JS1:H"});
  const std::string first = sandbox.comment(job);
  sandbox.slurm({"scontrol", "requeue", job});
  run_again(job);
  expect(job, {"", "COMPLETED|JS1:H"});
  BOOST_TEST(sandbox.slurm({"sacct", "-DXnP", "-o", "AdminComment", "-j", job}).starts_with(first + "\n"));
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
BOOST_AUTO_TEST_CASE(a_runs_sluid_is_the_one_that_slurm_prints) {
  const std::string job = sandbox.submit({}, sandbox.until_sampled());
  expect(job, {"COMPLETED|JS1:"});
  BOOST_TEST(contains(sandbox.jobsum({"doctor", job}).out,
                      "SLUID " + sandbox.slurm({"sacct", "-XnP", "-o", "SLUID", "-j", job}) + ")"));
}
#endif

BOOST_AUTO_TEST_CASE(a_job_whose_node_fails_gets_its_summary) {
  const std::string job =
      sandbox.submit({"--no-requeue", "-w", "node2"}, sandbox.until_sampled() + "; touch ripe; sleep 60");
  BOOST_TEST_REQUIRE(eventually([&] { return std::filesystem::exists(sandbox.path("work/ripe")); }));
  sandbox.slurm({"scontrol", "update", "node=node2", "state=down", "reason=test"});
  expect(job, {"NODE_FAIL|JS1:H"});
}

BOOST_AUTO_TEST_CASE(a_comment_that_slurmctld_writes_again_at_its_restart_is_replaced_again) {
  write_file(sandbox.path("jobsum.toml"),
             read_file(sandbox.path("jobsum.toml")) + "[store]\nreplace_foreign_comments = true\n");
  sandbox.slurm({"scontrol", "reconfigure"});
  const std::string job = sandbox.submit({"--hold"}, sandbox.until_sampled());
  sandbox.slurm({"scontrol", "update", "job=" + job, "AdminComment=ours"});
  sandbox.slurm({"scontrol", "release", job});
  expect(job, {"COMPLETED|JS1:H"});
  sandbox.restart("slurmctld");
  store_another_job();
  sandbox.jobsum({"backfill", "--since=1h"}).checked();  // The worker's review would take a minute to come.
  BOOST_TEST(sandbox.stored_summary(job).replaced_comment == "ours");
}

BOOST_AUTO_TEST_CASE(an_ordinary_user_is_told_of_the_longest_time_that_may_be_asked_for,
                     *boost::unit_test::precondition(is_root)) {
  // That user may not be able to reach the plugins in the build folder.
  write_file(sandbox.path("plain.conf"),
             std::regex_replace(read_file(sandbox.path("slurm.conf")), std::regex("PluginDir="), "#"));
  const Words plain{"env", "SLURM_CONF=" + sandbox.path("plain.conf").string()};
  const Finished refused =
      run(sandbox.inside(plain + sandbox.jobsum_as("nobody") + Words{"usage", "--since=30d"}));
  BOOST_TEST(contains(refused.err, "MaxQueryTimeRange"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
