#include "support/real_jobs.hpp"

// CTest runs no other suite beside this one.
namespace jobsum::test {
namespace promptness {

/// Runs a burner, and checks the time from its last command to when sacct shows its summary.
void check_stored_within_two_seconds(const Sandbox& sandbox) {
  const std::string job = submit_burner(sandbox);
  BOOST_TEST_REQUIRE(eventually([&] { return !read_file(sandbox.path("work/ended." + job)).empty(); }));
  BOOST_TEST_REQUIRE(eventually([&] { return !sandbox.comment(job).empty(); }));
  const Milliseconds delay =
      current_time() - Instant(Milliseconds(std::stol(read_file(sandbox.path("work/ended." + job)))));
  BOOST_TEST_MESSAGE("stored after " << delay.count() << " ms");
  BOOST_TEST(delay.count() < 2000);
  check_burner(sandbox, job);
  BOOST_TEST(sandbox.stored_summary(job).coverage.value() == 1);
}

}  // namespace promptness

BOOST_AUTO_TEST_SUITE(promptness)

BOOST_AUTO_TEST_CASE(under_spank_a_job_has_its_summary_within_two_seconds_from_its_first_node_alone) {
  const Sandbox sandbox({"--trigger", "spank"});
  check_stored_within_two_seconds(sandbox);
  BOOST_TEST(!std::filesystem::exists(sandbox.path("spool/node2/jobsum")));
  BOOST_TEST((std::filesystem::status(sandbox.path("spool/node1/jobsum")).permissions() ==
              std::filesystem::perms::owner_all));
}

BOOST_AUTO_TEST_CASE(under_jobcomp_it_has_too_and_the_doorbell_alone_wakes_the_worker) {
  const Sandbox sandbox({"--trigger", "jobcomp"});
  sandbox.configure("scrape_interval = '1s'\n[store]\npoll_interval = '1h'\nhealth_file = 'health.prom'");
  reconfigure(sandbox);
  const std::string job = sandbox.submit({}, "until [ -e end ]; do sleep 0.1; done");
  check_stored_within_two_seconds(sandbox);

  // Even so a worker sweeps, with pauses that grow by half. After one of 3.5 s the next is over 5 s.
  std::string health;
  Instant swept = current_time();
  BOOST_TEST_REQUIRE(eventually([&] {
    const std::string before = std::exchange(health, read_file(sandbox.path("health.prom")));
    if (health == before) return false;
    const Instant earlier = std::exchange(swept, current_time());
    return !before.empty() && swept - earlier > 3500ms;
  }));
  write_file(sandbox.path("work/end"), "");
  BOOST_TEST(eventually([&] { return !sandbox.comment(job).empty(); }, 3s));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
