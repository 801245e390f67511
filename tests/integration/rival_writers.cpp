#include <fmt/format.h>
#include <slurm/slurm_version.h>

#include <csignal>
#include <deque>
#include <future>

#include "jobsum/slurm/accounting.hpp"
#include "support/checks.hpp"
#include "support/scene.hpp"

namespace jobsum::test {
namespace rival_writers {

/// From 26.05 writers must take turns without being told to.
constexpr std::optional<bool> kTakeTurns =
    SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0) ? std::optional(true) : std::nullopt;

/// Brief runs that have just ended, in a database with snapshot isolation whose writes take a while.
struct Case : Scene {
  static constexpr int kRuns = 40;

  Case() {
    static std::uint32_t next_id = 500'000;
    sandbox.sql(
        "SET GLOBAL innodb_snapshot_isolation = ON; DELETE FROM lab_job_table;"
        "CREATE OR REPLACE TRIGGER slow BEFORE UPDATE ON lab_job_table FOR EACH ROW SET @slept = "
        "SLEEP(0.004)");
    run.end = whole_seconds(current_time()) - 1min;
    run.submit = *(run.start = *run.end - 1s);
    for (int i = 0; i < kRuns; ++i) {
      ids.push_back({run.id = ++next_id});
      add_record();
    }
    load();
    sandbox.configure(kTakeTurns.has_value() ? "[store]\ntake_turns = true" : "");
    log_before = sandbox.log("slurmdbd").size();
  }

  ~Case() {
    BOOST_TEST(sandbox.sql("SELECT COUNT(*) FROM lab_job_table WHERE admin_comment = 'JS1:Short'") ==
               std::to_string(kRuns));
    BOOST_TEST(lacks(sandbox.log("slurmdbd").substr(log_before), "Record has changed"));
  }

  [[nodiscard]] Words backfill() const {
    return sandbox.inside({jobsum_program(), "backfill", "--since=1h"});
  }

  void write_all(slurm::Accounting& store) const {
    const std::vector<Run> runs = store.find(ids);
    std::vector<Write> writes;
    std::ranges::transform(runs, std::back_inserter(writes), [](const Run& each) {
      return Write{&each, "JS1:Short"};
    });
    store.write(writes);
  }

  void write_from_a_node_and_the_controller() const {
    const auto write_as = [&](slurm::Writer writer) {
      slurm::Accounting store("");
      store.write_as(writer, kTakeTurns);
      write_all(store);
    };
    std::future<void> node = std::async(std::launch::async, write_as, slurm::Writer::spank);
    write_as(slurm::Writer::service);
    node.get();
  }

  std::vector<JobId> ids;
  std::size_t log_before = 0;
};

}  // namespace rival_writers

BOOST_FIXTURE_TEST_SUITE(rival_writers, Case)

BOOST_AUTO_TEST_CASE(a_run_that_ended_after_a_reading_is_not_written_from_that_snapshot) {
  sandbox.sql("UPDATE lab_job_table SET state = 1");
  slurm::Accounting store("");
  store.stay_connected();
  BOOST_TEST((store.find(ids).at(0).state == State::running));
  sandbox.sql("UPDATE lab_job_table SET state = 3");
  write_all(store);
}

BOOST_AUTO_TEST_CASE(backfills_on_one_host_never_meet_on_a_record) {
  const long before = sandbox.writes();
  std::deque<Process> backfills;
  for (int i = 0; i < 3; ++i) backfills.emplace_back(backfill());
  for (Process& each : backfills) BOOST_TEST(each.wait().status == 0);
  BOOST_TEST(sandbox.writes() - before == kRuns);
}

BOOST_AUTO_TEST_CASE(a_nodes_worker_and_the_controllers_never_meet_though_they_share_no_lock) {
  write_from_a_node_and_the_controller();
}

BOOST_AUTO_TEST_CASE(a_write_that_stalls_into_the_next_writers_turn_gives_way) {
  // A sequence is not rolled back, so only the first write stalls.
  sandbox.sql(
      "CREATE OR REPLACE SEQUENCE tries; CREATE OR REPLACE TRIGGER slow BEFORE UPDATE ON lab_job_table FOR "
      "EACH ROW SET @slept = SLEEP(IF(NEXTVAL(tries) = 1, 1.5, 0))");
  write_from_a_node_and_the_controller();
}

BOOST_AUTO_TEST_CASE(a_database_too_slow_to_check_all_runs_in_one_turn_gets_several_in_each) {
  sandbox.sql(
      "DROP TRIGGER slow; RENAME TABLE lab_job_table TO fast;"
      "CREATE VIEW lab_job_table AS SELECT * FROM fast WHERE SLEEP(0.005) = 0");
  slurm::Accounting store("");
  store.write_as(slurm::Writer::service, true);
  const std::string began = sandbox.sql("SELECT IFNULL(MAX(id), 0) FROM txn_table");
  write_all(store);
  sandbox.sql("DROP VIEW lab_job_table; RENAME TABLE fast TO lab_job_table");
  BOOST_TEST(std::stoi(sandbox.sql("SELECT COUNT(DISTINCT timestamp) FROM txn_table WHERE id > " + began)) <=
             kRuns / 2);
}

BOOST_AUTO_TEST_CASE(ctrl_z_stops_a_backfill_only_between_transactions) {
  sandbox.configure("[store]\ntake_turns = false");
  sandbox.sql(
      "CREATE OR REPLACE TRIGGER slow BEFORE UPDATE ON lab_job_table FOR EACH ROW SET @slept = SLEEP(0.1)");
  const auto open_writes = [&] {
    return sandbox.sql("SELECT COUNT(*) FROM information_schema.innodb_trx WHERE trx_rows_modified > 0");
  };
  Process process(backfill());
  BOOST_TEST_REQUIRE(eventually([&] { return open_writes() == "1"; }));
  kill(process.pid(), SIGTSTP);
  BOOST_TEST(
      eventually([&] { return contains(read_file(fmt::format("/proc/{}/stat", process.pid())), ") T "); }));
  BOOST_TEST(eventually([&] { return open_writes() == "0"; }, 5s));
  kill(process.pid(), SIGCONT);
  BOOST_TEST(process.wait().status == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
