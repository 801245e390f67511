#include <csignal>

#include "jobsum/core/text.hpp"
#include "support/real_jobs.hpp"

namespace jobsum::test {
namespace worker_service {

struct Cluster {
  static Sandbox& instance() {
    static Sandbox sandbox({});
    return sandbox;
  }

  Cluster() { start(); }
  void start() { worker.emplace(sandbox.inside({jobsum_program(), "worker"})); }
  void wait_for(const std::string& words) const {
    BOOST_TEST_REQUIRE(eventually([&] { return contains(log(), words); }), log());
  }

  Sandbox& sandbox = instance();
  std::optional<Process> worker;
  ReadLog log = [this] { return worker ? worker->errors_so_far() : ""; };
};

}  // namespace worker_service

BOOST_FIXTURE_TEST_SUITE(worker_service, Cluster)

BOOST_AUTO_TEST_CASE(alone_it_summarizes_a_real_job_and_admits_no_second_worker) {
  check_burner(sandbox, submit_burner(sandbox));
  const Finished second = sandbox.jobsum({"worker"});
  BOOST_TEST(second.status == 1);
  BOOST_TEST(contains(second.err, "another worker is using"));
}

BOOST_AUTO_TEST_CASE(it_stops_cleanly_and_goes_on_from_its_watermark) {
  wait_for("summarizing the jobs of cluster lab");
  kill(worker->pid(), SIGTERM);
  BOOST_TEST(worker->wait().status == 0);
  const long long_ago = (whole_seconds(current_time()) - 72h).time_since_epoch().count();
  sandbox.control("load", {},
                  R"({"id": 900, "start": )" + std::to_string(long_ago) + R"(, "end": )" +
                      std::to_string(long_ago + 1) + "}");
  const auto watermark = sandbox.path("state/jobsum-service/watermark.lab");
  BOOST_TEST(std::stol(read_file(watermark)) > long_ago);
  write_file(watermark, std::to_string(long_ago));
  start();
  BOOST_TEST(eventually([&] { return sandbox.comment("900") == "JS1:Short"; }));
  BOOST_TEST(eventually([&] { return std::stol(read_file(watermark)) > long_ago + 24L * 3600; }));
}

BOOST_AUTO_TEST_CASE(a_hangup_loads_the_configuration_again_unless_it_is_broken) {
  wait_for("summarizing");
  const std::string good = read_file(sandbox.path("jobsum.toml"));
  write_file(sandbox.path("jobsum.toml"), "[prometheus");
  kill(worker->pid(), SIGHUP);
  wait_for("keeping the earlier configuration: " + sandbox.path("jobsum.toml").string() + ":1");
  sandbox.configure(kRunsAreShort);
  kill(worker->pid(), SIGHUP);
  const std::string job = sandbox.submit({}, "sleep 3");
  BOOST_TEST(eventually([&] { return sandbox.comment(job) == "JS1:Short"; }));
  worker.reset();
  write_file(sandbox.path("jobsum.toml"), good);
}

BOOST_AUTO_TEST_CASE(it_tells_its_health_in_a_file_that_promtool_accepts_as_it_does_the_alerts) {
  const std::string good = read_file(sandbox.path("jobsum.toml"));
  write_file(sandbox.path("jobsum.toml"), good + "[store]\nhealth_file = 'jobsum.prom'\n");
  start();
  wait_for("summarizing");
  write_file(sandbox.path("jobsum.toml"), good);
  std::ignore = sandbox.submit({}, sandbox.until_sampled());
  const auto health = [&] { return read_file(sandbox.path("jobsum.prom")); };
  BOOST_TEST(eventually([&] {
               return contains(health(), "jobsum_worker_runs_total{outcome=\"failed\"} 0\n") &&
                      lacks(health(), "\"stored\"} 0\n");
             }),
             health());
  BOOST_TEST(run({"promtool", "check", "metrics"}, health()).status == 0);
  BOOST_TEST(
      contains(run({"promtool", "check", "rules", source_path("scripts/examples/alerts.yml")}).checked(),
               "4 rules found"));
  const std::string alerts = read_file(source_path("scripts/examples/alerts.yml"));
  for (const std::string_view word : split(alerts, " \n(){["))
    if (word.starts_with("jobsum_")) BOOST_TEST(contains(health(), "# TYPE " + std::string(word) + " "));
}

BOOST_AUTO_TEST_CASE(each_alert_fires_on_its_fault_and_none_on_a_healthy_worker) {
  const Finished done = run({"promtool", "test", "rules", source_path("tests/data/alert-cases.yml")});
  BOOST_TEST(done.status == 0, done.out + done.err);
}

BOOST_AUTO_TEST_CASE(it_catches_up_after_prometheus_was_down) { check_prometheus_outage(sandbox, log); }
BOOST_AUTO_TEST_CASE(it_catches_up_after_slurmdbd_was_down) { check_slurmdbd_outage(sandbox, log); }

BOOST_AUTO_TEST_CASE(it_catches_up_after_the_configuration_was_broken) {
  worker.reset();
  check_broken_configuration(sandbox, log, [&] { start(); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
