#include "support/checks.hpp"
#include "support/mock_server.hpp"
#include "support/scene.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {
namespace limits {

struct Case : Scene {
  /// Runs jobsum with 400 MB and five seconds of CPU, and returns the messages with which it failed.
  [[nodiscard]] std::string refusal(const Words& words, std::string_view input = {}) const {
    const Words capped{"prlimit", "--data=400000000", "--cpu=5", jobsum_program()};
    const Finished finished = test::run(sandbox.inside(capped + words), input);
    BOOST_TEST(finished.status == 1);
    return finished.err;
  }
};

}  // namespace limits

BOOST_FIXTURE_TEST_SUITE(limits, Case)

BOOST_AUTO_TEST_CASE(a_token_that_inflates_or_nests_without_end_is_refused) {
  BOOST_TEST(contains(refusal({"decode"}, token_of(std::string(48U << 20U, ' '))), "MiB"));
  BOOST_TEST(contains(refusal({"decode"}, token_of(std::string(15U << 20U, '['))), "nest"));
}

BOOST_AUTO_TEST_CASE(a_node_list_of_billions_fails_its_own_run_and_no_other) {
  Scene other;
  other.add_cgroup(other.on("n1:9306"));
  other.record();
  record();
  sandbox.sql("UPDATE lab_job_table SET nodelist = 'a[1-60000]b[1-60000]c[1-60000]' WHERE id_job = " + id);
  for (const Words& words : {Words{"backfill", "--jobs", id + "," + other.id}, Words{id}, Words{"-j", id}})
    BOOST_TEST(contains(refusal(words), "over the limit of 100000 nodes"));
  BOOST_TEST(sandbox.comment(id) == "");
  BOOST_TEST(sandbox.stored_summary(other.id).nodes.size() == 1U);
}

BOOST_AUTO_TEST_CASE(replies_without_end_are_given_up_and_nothing_is_stored) {
  const MockServer endless([](const std::string&, const MockServer::Send& send) {
    const std::string spaces(1U << 20U, ' ');
    for (bool open = send("HTTP/1.1 200 OK\r\n\r\n"); open;) open = send(spaces);
  });
  record();
  write_file(sandbox.path("endless.toml"), "[prometheus]\nurl = '" + endless.url() + "'");
  BOOST_TEST(contains(refusal({"backfill", "--jobs", id, "--config", sandbox.path("endless.toml")}),
                      "over the limit of 48 MiB"));
  BOOST_TEST(sandbox.comment(id) == "");
}

BOOST_AUTO_TEST_CASE(a_configuration_may_have_one_mebibyte_and_no_file_is_read_without_end) {
  add_cgroup(on("n1:9306"));
  record();
  std::string text = read_file(sandbox.path("jobsum.toml"));
  text.resize(1U << 20U, '#');
  const Words backfill{"backfill", "--dry-run", "--jobs", id, "--config"};
  const std::string file = sandbox.path("long.toml");
  write_file(file, text);
  BOOST_TEST(contains(sandbox.jobsum(backfill + Words{file}).checked(), " 1 stored"));
  write_file(file, text + "#");
  const Finished over = sandbox.jobsum(backfill + Words{file});
  BOOST_TEST(over.status != 0);
  BOOST_TEST(contains(over.err, file + " is over the limit of 1 MiB"));
  write_file(file, read_file(sandbox.path("jobsum.toml")) + "bearer_token_file = '/dev/zero'");
  BOOST_TEST(contains(refusal(backfill + Words{file}), "/dev/zero is over the limit of 1 MiB"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
