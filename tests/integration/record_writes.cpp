#include "jobsum/core/text.hpp"
#include "jobsum/slurm/accounting.hpp"
#include "support/checks.hpp"
#include "support/mock_server.hpp"
#include "support/real_jobs.hpp"
#include "support/scene.hpp"

namespace jobsum::test {
namespace record_writes {

struct Case : Scene {
  slurm::Accounting store{""};

  Case() { store.stay_connected(); }

  Run found() { return store.find(std::array{JobId{run.id}}).at(0); }

  Write write(const Run& target, const std::string& comment = "JS1:None") {
    Write one{&target, comment};
    store.write({&one, 1});
    return one;
  }

  [[nodiscard]] std::string comments() const {
    return sandbox.sql("SELECT admin_comment FROM lab_job_table WHERE id_job = " + id +
                       " ORDER BY time_submit");
  }
};

}  // namespace record_writes

BOOST_FIXTURE_TEST_SUITE(record_writes, Case)

BOOST_AUTO_TEST_CASE(one_connection_sees_what_ended_after_its_first_query) {
  BOOST_TEST(store.ended_in(run.window()).empty());
  record(R"("gres": "gpu:a100=1", "cpus": 16, "limit_minutes": 4294967295, "nodes": ["a[08-10]", "b"])");
  const Run seen = store.ended_in(run.window()).at(0);
  BOOST_TEST(seen.nodes == (Words{"a08", "a09", "a10", "b"}));
  BOOST_TEST(seen.allocation.gpus.value() == 1);
  BOOST_TEST(seen.allocation.cpus.value() == 16);
  BOOST_TEST(!seen.time_limit.has_value());
  BOOST_TEST(store.ended_in({*run.end, *run.end + 1h}).empty());
}

BOOST_AUTO_TEST_CASE(a_comment_that_came_after_the_reading_is_not_overwritten) {
  record();
  const Run before = found();
  sandbox.sql("UPDATE lab_job_table SET admin_comment = 'ours' WHERE id_job = " + id);
  BOOST_TEST((write(before).result == Write::Result::overtaken));
  BOOST_TEST(comments() == "ours");
}

BOOST_AUTO_TEST_CASE(records_that_cannot_be_told_apart_stay_as_they_are_and_the_rest_of_the_batch_is_stored) {
  Scene earlier;
  record(R"("submit": 1000)");
  record(R"("submit": 2000)");
  earlier.run.id = run.id - 1;
  earlier.record();
  const Run twin = found();
  const Run other = store.find(std::array{JobId{earlier.run.id}}).at(0);
  std::array writes{Write{&twin, "JS1:None"}, Write{&other, "JS1:None"}};
  store.write(writes);
  BOOST_TEST(contains(writes[0].detail, "2 records match"));
  BOOST_TEST(comments() == "NULL\nNULL");
  BOOST_TEST((writes[1].result == Write::Result::stored));
}

BOOST_AUTO_TEST_CASE(a_running_job_and_a_value_that_would_be_cut_are_refused) {
  record(R"("state": "RUNNING", "end": 0)");
  BOOST_TEST((write(found()).result == Write::Result::failed));
  sandbox.sql("UPDATE lab_job_table SET state = 3, time_end = time_start + 1 WHERE id_job = " + id);
  BOOST_TEST((write(found(), std::string(65'536, 'A')).result == Write::Result::failed));
  BOOST_TEST(comments() == "NULL");
  BOOST_TEST((write(found(), std::string(65'535, 'A')).result == Write::Result::stored));
}

BOOST_AUTO_TEST_CASE(a_commit_that_did_not_keep_the_value_is_noticed) {
  record();
  sandbox.sql(
      "CREATE TRIGGER lose BEFORE UPDATE ON lab_job_table FOR EACH ROW SET NEW.admin_comment = "
      "OLD.admin_comment");
  const Write lost = write(found());
  const Finished backfill = sandbox.jobsum({"backfill", "--jobs", id});
  sandbox.sql("DROP TRIGGER lose");
  BOOST_TEST(contains(lost.detail, "slurmdbd lost the commit"));
  BOOST_TEST(backfill.status == 1);
  BOOST_TEST(contains(backfill.out, " 1 failed"));
}

BOOST_AUTO_TEST_CASE(a_query_that_fails_halfway_is_not_taken_for_an_empty_answer) {
  record();
  // The view's first reading fails at a row, when the database has already accepted the query.
  sandbox.sql(
      "CREATE SEQUENCE rows_read; RENAME TABLE lab_job_table TO sound;\nDELIMITER //\n"
      "CREATE FUNCTION fail_once(id INT) RETURNS INT BEGIN"
      " IF NEXTVAL(rows_read) = 1 THEN SIGNAL SQLSTATE '70100' SET MYSQL_ERRNO = 1317; END IF; RETURN 1; END "
      "//\n"
      "CREATE VIEW lab_job_table AS SELECT * FROM sound WHERE fail_once(id_job)");
  const std::vector<Run> runs = store.ended_in(run.window());
  sandbox.sql("DROP VIEW lab_job_table; RENAME TABLE sound TO lab_job_table");
  BOOST_TEST(contains(sandbox.log("slurmdbd"), "We should have gotten a result"));
  BOOST_TEST(runs.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_worker_whose_writes_are_refused_leaks_no_connection,
                     *boost::unit_test::precondition(is_root)) {
  run.end = whole_seconds(current_time());
  run.submit = *(run.start = *run.end - 1s);
  record();
  std::filesystem::permissions(sandbox.path("work"), std::filesystem::perms::all);
  const Process worker(sandbox.inside(sandbox.jobsum_as("daemon") +
                                      Words{"worker", "--state-dir", sandbox.path("work/state")}));
  const auto refusals = [&] {
    return std::ranges::count_if(split(sandbox.log("slurmdbd"), "\n"), [](std::string_view line) {
      return line.find("DBD_MODIFY_JOB") != std::string_view::npos;
    });
  };
  BOOST_TEST_REQUIRE(eventually([&] { return refusals() >= 5; }), sandbox.log("slurmdbd"));
  BOOST_TEST(eventually(
      [&] {
        return lacks(test::run({"ss", "-Hptn", "state", "close-wait"}).checked(),
                     "pid=" + std::to_string(worker.pid()) + ",");
      },
      10s));
}

BOOST_AUTO_TEST_CASE(the_same_id_in_another_cluster_and_the_exit_code_stay_as_they_are) {
  record();
  sandbox.slurm({"sacctmgr", "-i", "add", "cluster", "twin"});
  sandbox.sql(
      "UPDATE lab_job_table SET derived_ec = 768; INSERT INTO twin_job_table SELECT * FROM lab_job_table");
  BOOST_TEST((write(found()).result == Write::Result::stored));
  BOOST_TEST(sandbox.sql("SELECT COUNT(admin_comment) FROM twin_job_table WHERE id_job = " + id) == "0");
  BOOST_TEST(sandbox.sql("SELECT DISTINCT derived_ec FROM lab_job_table") == "768");
}

BOOST_AUTO_TEST_CASE(a_qos_keeps_its_name_after_it_was_deleted) {
  record();
  sandbox.slurm({"sacctmgr", "-i", "add", "qos", "gone"});
  sandbox.sql(
      "UPDATE qos_table SET deleted = 1 WHERE name = 'gone'; UPDATE lab_job_table SET id_qos = (SELECT id "
      "FROM qos_table WHERE name = 'gone')");
  BOOST_TEST(found().qos == "gone");
}

BOOST_AUTO_TEST_CASE(a_user_without_an_association_is_known_by_name) {
  record();
  sandbox.sql("UPDATE lab_job_table SET id_assoc = 0, id_user = 1 WHERE id_job = " + id);
  BOOST_TEST(found().user == "daemon");
  BOOST_TEST(store.ended_in(run.window(), {.users = {"daemon"}}).size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_record_that_only_a_step_has_made_is_not_reported_as_the_job) {
  record(R"("state": "PENDING", "end": 0, "partition": "", "name": "allocation")");
  const Finished report = sandbox.jobsum({id});
  BOOST_TEST(report.out == "");
  BOOST_TEST(contains(report.err, "try again in a few seconds"));
}

BOOST_AUTO_TEST_CASE(no_ids_select_no_job) {
  record();
  const long before = sandbox.writes();
  BOOST_TEST(store.find({}).empty());
  store.write({});
  BOOST_TEST(sandbox.writes() == before);
}

BOOST_AUTO_TEST_CASE(calls_do_not_wait_for_delayed_acknowledgements) {
  record();
  Milliseconds fastest = 1h;
  for (int i = 0; i < 30; ++i) {
    const Instant began = current_time();
    found();
    if (i > 15) fastest = std::min(fastest, current_time() - began);  // A new socket acknowledges at once.
  }
  BOOST_TEST(fastest.count() < 40);
}

BOOST_AUTO_TEST_CASE(a_store_outlives_a_restart_of_slurmdbd) {
  record();
  const Run before = found();
  sandbox.control("stop", {"slurmdbd", "--kill"});
  BOOST_TEST(contains(error_of([&] { write(before); }), "slurmdbd"));
  sandbox.control("start", {"slurmdbd"});
  BOOST_TEST((write(before).result == Write::Result::stored));
}

BOOST_AUTO_TEST_CASE(a_slurmdbd_that_dies_while_a_connection_is_opened_gives_an_error_not_an_abort) {
  const MockServer dying(MockServer::Handler{});
  const TemporaryFolder folder;
  write_file(folder / "slurm.conf", read_file(sandbox.path("slurm.conf")) +
                                        "AccountingStoragePort=" + std::to_string(dying.port()) + "\n");
  // The reset has to fall within the first message, which it does in only some tries.
  for (int attempt = 0; attempt < 40; ++attempt) {
    const Finished refused =
        test::run(sandbox.inside({"env", "SLURM_CONF=" + (folder / "slurm.conf").string(), jobsum_program(),
                                  "--config", sandbox.path("jobsum.toml"), id}));
    BOOST_TEST_REQUIRE(refused.status == 1, refused.err);
    BOOST_TEST(contains(refused.err, "check that slurmdbd and its database run"));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
