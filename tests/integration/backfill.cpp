#include <csignal>

#include "jobsum/core/text.hpp"
#include "support/history.hpp"

namespace jobsum::test {
namespace backfill {

/// Each case starts with 2,000 runs that have no comment.
struct Case {
  static const History& instance() {
    static const History kHistory(Sandbox::shared(), {"--seed=1", "--runs=2000"});
    return kHistory;
  }

  Case() { history.erase_comments(); }

  [[nodiscard]] long stored() const {
    return std::stol(sandbox.sql("SELECT COUNT(admin_comment) FROM lab_job_table"));
  }

  /// Starts a slow backfill, and returns once it has stored something.
  void begin() {
    running.emplace(sandbox.inside({jobsum_program(), "backfill", "--rate=200"}));
    BOOST_TEST_REQUIRE(eventually([&] { return stored() > 0; }));
  }

  Sandbox& sandbox = Sandbox::shared();
  const History& history = instance();
  std::optional<Process> running;
};

}  // namespace backfill

BOOST_FIXTURE_TEST_SUITE(backfill, Case)

BOOST_AUTO_TEST_CASE(every_run_gets_its_true_summary_nothing_else_changes_and_a_second_pass_writes_nothing) {
  for (const char* hard : {"id_job = id_array_job", "state = 1024", "het_job_offset = 1", "state = 8192",
                           "time_start < time_submit AND time_start", "time_suspended", "NOT time_start",
                           "id_job IN (SELECT id_job FROM annex_job_table)"}) {
    BOOST_TEST(sandbox.sql(std::string("SELECT COUNT(*) FROM lab_job_table WHERE ") + hard) != "0", hard);
  }
  const std::string other_fields = history.fingerprint(false);

  BOOST_TEST(contains(history.backfill(), " 0 already stored, 0 someone else's comment, 0 failed"));

  BOOST_TEST(history.is_stored());
  BOOST_TEST(history.fingerprint(false) == other_fields);
  BOOST_TEST_MESSAGE("CPU time of brief runs is off by " << history.cpu_error_of_brief_runs());
  BOOST_TEST(history.cpu_error_of_brief_runs() < 0.02);
  const long writes = sandbox.writes();
  BOOST_TEST(writes >= stored());
  BOOST_TEST(contains(history.backfill(), " runs: 0 stored, 0 short, "));
  history.backfill({"--force"});
  BOOST_TEST(sandbox.writes() == writes);
}

BOOST_AUTO_TEST_CASE(json_gives_the_same_tokens_as_remote_read_and_a_dry_run_prints_what_is_then_stored) {
  const std::string by_remote_read = sandbox.jobsum({"backfill", "--dry-run", "--writers=1"}).checked();
  sandbox.configure("remote_read = false");
  BOOST_TEST((sandbox.jobsum({"backfill", "--dry-run", "--writers=1"}).checked() == by_remote_read));
  BOOST_TEST(stored() == 0);

  history.backfill();
  const auto lines = split(by_remote_read, "\n");
  BOOST_TEST(std::ssize(lines) == stored() + 1);
  BOOST_TEST(lines.back().starts_with("Dry run, nothing written."));
  const std::string comments = sandbox.sql("SELECT admin_comment FROM lab_job_table");
  for (std::size_t i = 0; i + 1 < lines.size(); i += 50)
    BOOST_TEST(contains(comments, split(lines[i], " ").at(2)));
}

BOOST_AUTO_TEST_CASE(it_can_be_interrupted_or_killed_and_run_again) {
  begin();
  kill(running->pid(), SIGINT);
  const Finished stopped = running->wait();
  BOOST_TEST(stopped.status == 1);
  BOOST_TEST(contains(stopped.out, " stored, "));
  BOOST_TEST(contains(stopped.err, "interrupted; run it again"));
  BOOST_TEST(stored() < 1900);
  begin();
  running.reset();
  history.backfill();
  BOOST_TEST(history.is_stored());
}

BOOST_AUTO_TEST_CASE(it_fails_and_names_the_server_that_went_away_and_stores_nothing_false) {
  for (const auto& [daemon, name] : {std::pair("prometheus", "no answer from Prometheus"),
                                     {"slurmdbd", "slurmdbd"},
                                     {"mariadbd", "slurmdbd"}}) {
    history.erase_comments();
    begin();
    sandbox.control("stop", {daemon, "--kill"});
    const Finished stopped = running->wait();
    BOOST_TEST(stopped.status == 1);
    BOOST_TEST(contains(stopped.err, "stopped early, and can be run again"));
    BOOST_TEST(contains(stopped.err, name));
    sandbox.control("start", {daemon});
    sandbox.control("stop", {"slurmdbd"});
    sandbox.control("start", {"slurmdbd"});
    history.backfill();
    BOOST_TEST(history.is_stored());
  }
}

BOOST_AUTO_TEST_CASE(several_at_once_agree_and_never_deadlock) {
  // slurmdbd tries again after a deadlock, so the summaries would not show one.
  const auto deadlocks = [&] { return sandbox.sql("SHOW GLOBAL STATUS LIKE 'Innodb_deadlocks'"); };
  const std::string before = deadlocks();
  BOOST_TEST_REQUIRE(!before.empty());
  Process first(sandbox.inside({jobsum_program(), "backfill"}));
  Process second(sandbox.inside({jobsum_program(), "backfill", "--writers=4"}));
  history.backfill();
  BOOST_TEST(first.wait().status == 0);
  BOOST_TEST(second.wait().status == 0);
  BOOST_TEST(deadlocks() == before);
  BOOST_TEST(history.is_stored());
}

BOOST_AUTO_TEST_CASE(the_window_selects_by_end_time_and_jobs_by_id) {
  const std::string end =
      sandbox.sql("SELECT MAX(time_end) FROM lab_job_table WHERE time_start AND id_job = 100020");
  const std::string time = format_time(Time(Seconds(std::stol(end))));
  sandbox.jobsum({"backfill", "--since", time, "--until", time}).checked();
  BOOST_TEST(sandbox.sql("SELECT DISTINCT time_end FROM lab_job_table WHERE admin_comment IS NOT NULL") ==
             end);

  history.erase_comments();
  const std::string task = sandbox.sql(
      "SELECT CONCAT(id_job, '_', id_array_task) FROM lab_job_table WHERE id_job = id_array_job LIMIT 1");
  const Finished some = sandbox.jobsum({"backfill", "--jobs", task + ",77"});
  BOOST_TEST(
      sandbox.sql(
          "SELECT CONCAT(id_job, '_', id_array_task) FROM lab_job_table WHERE admin_comment IS NOT NULL") ==
      task);
  BOOST_TEST(some.status == 1);
  BOOST_TEST(contains(some.err, "found no ended run of job 77;"));
}

BOOST_AUTO_TEST_CASE(someone_elses_comment_is_left_counted_and_no_failure) {
  sandbox.sql(R"(UPDATE lab_job_table SET admin_comment = '{"arrayTaskId":1}' WHERE id_job = 100001)");
  const Finished done = sandbox.jobsum({"backfill"});
  BOOST_TEST(contains(done.checked(), " 1 someone else's comment, 0 failed"));
  BOOST_TEST(contains(done.err, "its AdminComment is someone else's"));
  BOOST_TEST(sandbox.sql("SELECT admin_comment FROM lab_job_table WHERE id_job = 100001") ==
             R"({"arrayTaskId":1})");
}

BOOST_AUTO_TEST_CASE(only_a_terminal_gets_a_progress_bar) {
  BOOST_TEST(lacks(sandbox.jobsum({"backfill", "--dry-run"}).err, "\r"));
  const std::string screen =
      run(sandbox.inside({"script", "-qec", "'" + jobsum_program() + "' backfill", "/dev/null"})).checked();
  BOOST_TEST(contains(screen, "\r[####"));
  BOOST_TEST(contains(screen, " runs/s  00:00:0"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
