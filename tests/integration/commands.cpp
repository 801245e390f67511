#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "support/mock_server.hpp"
#include "support/scene.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {

BOOST_FIXTURE_TEST_SUITE(commands, Scene)

BOOST_AUTO_TEST_CASE(decode_prints_each_real_summary_and_fails_on_a_damaged_one) {
  const std::string vectors = read_file(source_path("tests/data/js1-vectors.jsonl"));
  for (const std::string_view line : split(vectors, "\n")) {
    const auto vector = parse_json(line);
    const std::string token = vector["admin_comment"].GetString();
    const std::string shown = test::run({jobsum_program(), "decode", token}).checked();
    BOOST_TEST((parse_json(shown) == vector["decoded"]));
    BOOST_TEST(test::run({jobsum_program(), "decode", "-"}, "  " + token.substr(4) + " \r\n\n").checked() ==
               shown);

    const Finished damaged = test::run({jobsum_program(), "decode", token.substr(0, 100)});
    BOOST_TEST(damaged.status == 1);
    BOOST_TEST(damaged.out == "");
    BOOST_TEST(contains(damaged.err, "the summary is damaged: it is cut short"));
  }
}

BOOST_AUTO_TEST_CASE(a_stored_summary_is_shown_without_prometheus_and_without_a_configuration) {
  add_cgroup(on("n1:9306"));
  record();
  sandbox.jobsum({"backfill", "--jobs", id}).checked();
  const MockServer server(500, "");
  write_file(sandbox.path("jobsum.toml"), "prometheus.url = \"" + server.url() + "\"");
  const std::string report = sandbox.jobsum({id}).checked();
  BOOST_TEST(contains(report, "n1: 00:20:00/00:40:00 (efficiency=50.0%)"));
  BOOST_TEST(server.requests().empty());

  std::filesystem::remove(sandbox.path("jobsum.toml"));
  BOOST_TEST(sandbox.jobsum({"report", id}).checked() == report);
  BOOST_TEST("JS1:" + sandbox.jobsum({"-b", id}).checked() == sandbox.comment(id) + "\n");
  BOOST_TEST(sandbox.jobsum({id, "-j"}).checked() == R"({
    "gpus": 0,
    "nodes": {
        "n1": {
            "cpus": 4,
            "total_memory": 8589934592,
            "total_time": 1200,
            "used_memory": 1073741824
        }
    },
    "total_time": 600
}
)");
}

BOOST_AUTO_TEST_CASE(force_works_the_figures_out_afresh_and_stores_nothing) {
  const std::string stale = token_of(
      R"({"nodes":{"n1":{"cpus":4,"total_memory":9,"used_memory":1,"total_time":7}},"gpus":0,"total_time":600})");
  add_cgroup(on("n1:9306") + Labels{{"cluster", "annex"}});
  record(R"("cluster": "annex", "comment": ")" + stale + "\"");
  BOOST_TEST(contains(sandbox.jobsum({"-c", "annex", "-j", id}).checked(), "\"total_time\": 7,"));
  BOOST_TEST(contains(sandbox.jobsum({"-c", "annex", "-fj", id}).checked(), "\"total_time\": 1200,"));
  BOOST_TEST(sandbox.sql("SELECT admin_comment FROM annex_job_table WHERE id_job = " + id) == stale);
  BOOST_TEST(contains(sandbox.jobsum({id}).err, "with -c"));
  BOOST_TEST(contains(sandbox.jobsum({"-c", "anex", id}).err,
                      "slurmdbd knows no cluster \"anex\"; it knows annex, lab"));
}

BOOST_AUTO_TEST_CASE(without_data_json_and_base64_succeed) {
  record();
  BOOST_TEST(sandbox.jobsum({"-b", id}).checked() == "None\n");
  BOOST_TEST((parse_json(sandbox.jobsum({"-j", id}).checked()) ==
              parse_json(R"({"gpus":0,"nodes":{},"total_time":600})")));
  BOOST_TEST(sandbox.jobsum({id}).status == 1);
}

BOOST_AUTO_TEST_CASE(wrong_usage_exits_with_2_and_does_nothing) {
  for (const Words& words : {Words{},
                             {"12", "backfill"},
                             {"-c", "x", "backfill"},
                             {"12x"},
                             {"--nope"},
                             {"backfill", "--since", "yesterday"},
                             {"backfill", "--since", "1d", "--until", "2d"},
                             {"backfill", "--jobs", ""},
                             {"backfill", "12"},
                             {"-c", "a\"b", "1"}}) {
    const Finished wrong = sandbox.jobsum(words);
    BOOST_TEST(wrong.status == 2, wrong.out + wrong.err);
    BOOST_TEST(wrong.out == "");
    BOOST_TEST(contains(wrong.err, "jobsum: error: "));
  }
}

BOOST_AUTO_TEST_CASE(a_slip_is_pointed_to_the_right_help) {
  BOOST_TEST(contains(sandbox.jobsum({"usgae"}).err, "`jobsum --help` lists the commands"));
  BOOST_TEST(contains(sandbox.jobsum({"usage", "--by", "usr"}).err, "see `jobsum usage --help`"));
  BOOST_TEST(sandbox.jobsum({"usage", "-u", "nobodyx"}).checked().starts_with("No matching job"));
}

BOOST_AUTO_TEST_CASE(a_missing_slurm_conf_is_named_at_once) {
  const Finished failed =
      test::run({"timeout", "10", "env", "SLURM_CONF=/nowhere/slurm.conf", jobsum_program(), "1"});
  BOOST_TEST(failed.status == 1);
  BOOST_TEST(contains(failed.err, "cannot read /nowhere/slurm.conf"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
