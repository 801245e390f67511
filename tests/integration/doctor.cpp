#include <slurm/slurm_version.h>

#include "support/clinic.hpp"
#include "support/mock_server.hpp"

namespace jobsum::test {

BOOST_FIXTURE_TEST_SUITE(doctor, Clinic)

BOOST_AUTO_TEST_CASE(a_healthy_cluster_passes_cleanly_and_nothing_is_written) {
  const std::string job = ended_job();
  std::ignore = sandbox.stored_summary(job);
  const long writes = sandbox.writes();
  Diagnosis found = doctor();
  check(found, "", "");
  for (const auto& [name, seen] : found.seen) BOOST_TEST(seen.starts_with("ok: "), name << " is " << seen);
  BOOST_TEST(found.seen["dialects"] == "ok: princeton-cgroup");
  BOOST_TEST(sandbox.writes() == writes);

  found = doctor({job});
  check(found, "", "");
  const std::string query = found.lines["queries"];
  const std::string time = found.seen["queries"].substr(found.seen["queries"].rfind(' ') + 1);
  BOOST_TEST(contains(run({"promtool", "query", "instant", "--time", time, sandbox.url(), query}).checked(),
                      R"(cgroup_cpus{cluster="lab", instance="node2:9306")"));
  BOOST_TEST(
      contains(sandbox.jobsum({"doctor"}).checked(), "\nok      nodes           2 of 2 are scraped\n"));
}

BOOST_AUTO_TEST_CASE(without_a_configuration_it_prints_one_and_it_shows_no_secret) {
  change("jobsum.toml", "http://", "http://ana:s3cret@");
  BOOST_TEST(lacks(sandbox.jobsum({"doctor"}).out, "s3cret"));
  const MockServer locked(401, "who?");
  write_file(sandbox.path("jobsum.toml"),
             "prometheus.url = 'http://ana:s3cret@" + locked.url().substr(7) + "'");
  check(doctor(), "prometheus", "check the credentials");
  BOOST_TEST(lacks(sandbox.jobsum({"doctor"}).out, "s3cret"));
  std::filesystem::remove(sandbox.path("jobsum.toml"));
  check(doctor(), "configuration",
        "create " + sandbox.path("jobsum.toml").string() + " with your server's URL\n[prometheus]\nurl = ");
}

BOOST_AUTO_TEST_CASE(with_no_trigger_nothing_is_stored_and_starting_the_worker_brings_the_summary) {
  sandbox.control("stop", {"worker"});
  change("jobsum.toml", "", "[store]\nwait_for_samples = '1ms'\n");
  const std::string job = ended_job();
  BOOST_TEST(sandbox.jobsum({job}).status == 0);
  check(doctor(), "trigger, summaries",
        "no plugin is set up, and no worker runs on this host; start the worker");
  BOOST_TEST(contains(doctor().said, "0 of the last 1 have one (0%)"));
  sandbox.control("start", {"worker", jobsum_program(), "worker"});
  std::ignore = sandbox.stored_summary(job);
  check(doctor(), "", "");
}

BOOST_AUTO_TEST_CASE(a_worker_that_is_no_operator_is_named_and_the_printed_command_brings_the_summary,
                     *boost::unit_test::precondition(is_root)) {
  sandbox.control("stop", {"worker"});

  std::filesystem::permissions(sandbox.path("work"), std::filesystem::perms::all);
  sandbox.control("start", Words{"worker"} + sandbox.jobsum_as("daemon") +
                               Words{"worker", "--state-dir", sandbox.path("work/state")});
  const std::string job = ended_job();
  Diagnosis found = doctor();
  check(found, "trigger", "the worker runs as daemon, who is not an operator");
  BOOST_TEST(contains(doctor({}, "daemon").seen["right to write"], "skipped: daemon is not an operator"));
  BOOST_TEST(sandbox.comment(job) == "");
  sandbox.slurm({"sh", "-c", found.lines["trigger"]});
  BOOST_TEST(sandbox.stored_summary(job).nodes.size() == 2U);
}

BOOST_AUTO_TEST_CASE(an_ordinary_user_is_told_what_is_hidden_and_what_was_skipped,
                     *boost::unit_test::precondition(is_root)) {
  const std::string job = ended_job();
  std::ignore = sandbox.stored_summary(job);
  write_file(sandbox.path("token"), "s3cret");
  std::filesystem::permissions(sandbox.path("token"), std::filesystem::perms::owner_read);
  change("jobsum.toml", "", "bearer_token_file = 'token'");
  Diagnosis found = doctor({}, "nobody");
  check(found, "", "");
  BOOST_TEST(contains(found.seen["prometheus"], "skipped: you may not read"));
  // From 26.05 slurmdbd does not tell whether it is set.
  const bool told = SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0);
  BOOST_TEST(lacks(doctor({"999"}, "nobody").said, told ? "PrivateData" : "slurmdbd.conf hides"));

  change("slurmdbd.conf", "", "PrivateData=jobs\n");
  sandbox.restart("slurmdbd");
  check(doctor({job}, "nobody"), "job",
        fmt::format("PrivateData=jobs in slurmdbd.conf{} hides other users' jobs from you",
                    told ? "" : ", if it is set,"));
  BOOST_TEST(lacks(doctor({"999"}).said, "PrivateData"));
}

BOOST_AUTO_TEST_CASE(what_only_deserves_a_warning_fails_nothing) {
  const std::string job = ended_job();
  std::ignore = sandbox.stored_summary(job);
  sandbox.sql("UPDATE lab_job_table SET admin_comment = CONCAT('ours', CHAR(27))");
  write_file(sandbox.path("epilog"), "#!/bin/sh\nSTATS=$(jobstats -f -b $SLURM_JOB_ID)\n");
  std::filesystem::permissions(sandbox.path("epilog"), std::filesystem::perms::owner_all);
  change("slurm.conf", "", "EpilogSlurmctld=" + sandbox.path("epilog").string() + "\n");
  change("slurmdbd.conf", "PurgeTXNAfter", "#");
  change("jobsum.toml", "\"1s\"", "\"500ms\"");
  sandbox.restart("slurmdbd");
  sandbox.restart("slurmctld");
  const Diagnosis found = doctor();
  check(found, "scrape interval?, other comments?, jobstats epilog?, txn_table?", "scrape_interval = \"1s\"");
  BOOST_TEST(contains(found.said, R"(ours\x1b)"));
}

BOOST_AUTO_TEST_CASE(a_plugin_for_another_slurm_and_a_wrong_clock_are_named) {
  write_file(sandbox.path("old.cpp"), R"(extern "C" const unsigned plugin_version = 0x140b09;)");
  run({"c++", "-shared", "-o", sandbox.path("spank_jobsum.so"), sandbox.path("old.cpp")}).checked();
  write_file(sandbox.path("extra.conf"), "optional " + sandbox.path("spank_jobsum.so").string());
  change("plugstack.conf", "", "include ext*.conf\n");
  BOOST_TEST(
      contains(doctor().seen["trigger"], "spank_jobsum.so was built for Slurm 20.11.9, and slurmctld is "));
  write_file(sandbox.path("extra.conf"), "optional " + plugin_folder() + "/spank_jobsum.so");
  BOOST_TEST(contains(doctor().seen["trigger"], "ok: the SPANK plugin, built for Slurm "));
  sandbox.control("stop", {"worker"});
  BOOST_TEST(contains(doctor().seen["trigger"], "slurmd on node1, node2 is older than its line"));
  change("extra.conf", "spank_jobsum.so", "spank_jobsum_gpus.so");
  BOOST_TEST(lacks(doctor().seen["trigger"], "the SPANK plugin"));

  const MockServer ahead(
      200,
      fmt::format(
          R"({{"status":"success","data":{{"resultType":"vector","result":[{{"metric":{{}},"value":[1,"{}"]}}]}}}})",
          to_seconds((current_time() + 1h + 500ms).time_since_epoch())));
  change("jobsum.toml", sandbox.url(), ahead.url());
  BOOST_TEST(contains(doctor().seen["clock"], "failed: Prometheus is 3"));
}

BOOST_AUTO_TEST_CASE(another_micro_version_is_named_in_a_jobcomp_plugin_and_accepted_in_a_spank_plugin) {
  constexpr unsigned kNext = SLURM_VERSION_NUMBER + 1;
  const std::string next = fmt::format("{}.{:02}.{}", SLURM_VERSION_MAJOR(kNext), SLURM_VERSION_MINOR(kNext),
                                       SLURM_VERSION_MICRO(kNext));
  const std::filesystem::path folder = sandbox.path("plugins");
  std::filesystem::create_directory(folder);
  write_file(folder / "next.cpp", fmt::format(R"(extern "C" const unsigned plugin_version = {};)", kNext));
  run({"c++", "-shared", "-o", folder / "spank_jobsum.so", folder / "next.cpp"}).checked();
  change("plugstack.conf", "", "optional " + (folder / "spank_jobsum.so").string());
  BOOST_TEST(contains(doctor().seen["trigger"], "ok: the SPANK plugin, built for Slurm " + next));
  write_file(sandbox.path("plugstack.conf"), "");

  // slurmctld would not start with the wrong one, so that is installed while it runs.
  const std::filesystem::path plugin = folder / "jobcomp_jobsum.so";
  std::filesystem::create_symlink(plugin_folder() + "/jobcomp_jobsum.so", plugin);
  const std::string stock =
      sandbox.slurm({"sh", "-c", "scontrol show config | sed -n 's/^PluginDir *= //p'"});
  change("slurm.conf", "",
         fmt::format("PluginDir={}:{}\nJobCompType=jobcomp/jobsum\n", stock, folder.string()));
  sandbox.restart("slurmctld");
  BOOST_TEST(contains(doctor().seen["trigger"], "ok: the jobcomp plugin, built for Slurm "));
  std::filesystem::rename(folder / "spank_jobsum.so", plugin);
  BOOST_TEST(
      contains(doctor().seen["trigger"],
               fmt::format("failed: {} was built for Slurm {}, and slurmctld is ", plugin.string(), next)));
}

BOOST_AUTO_TEST_CASE(a_thousand_nodes_take_no_more_queries_than_two) {
  std::string asked;
  const auto queries = [&] {
    const std::string lines = sandbox.jobsum({"doctor", "-d"}).err;
    asked += lines + '\n';
    return std::ranges::count(lines, '\n');
  };
  const std::string job = ended_job();
  std::ignore = sandbox.stored_summary(job);
  const long for_two = queries();
  originals["prometheus.yml"] = read_file(sandbox.path("prometheus.yml"));
  change(
      "slurm.conf", "",
      "NodeName=big[1-998] NodeAddr=127.0.[2-3].[1-250],127.0.4.[1-250],127.0.5.[1-248] Port=1 State=DOWN\n");
  sandbox.restart("slurmctld");
  std::string lines;
  // Far enough ahead to be among the latest scrapes however long the loading takes.
  for (int node = 1; node <= 998; ++node) {
    for (const char* metric : {"up", "cgroup_memory_rss_bytes"}) {
      lines += fmt::format(
          R"({{"labels": {{"__name__": "{}", "instance": "big{}:9306", "job": "cgroup"}}, "samples": [)",
          metric, node);
      for (int second = -20; second <= 20; ++second) {
        lines += fmt::format("[{}, 1]{}", (current_time() + Seconds(second)).time_since_epoch().count(),
                             second < 20 ? "," : "]}\n");
      }
    }
  }
  sandbox.control("load", {}, lines);

  const Instant began = current_time();
  BOOST_TEST(doctor().seen["nodes"] == "ok: 1000 of 1000 are scraped");
  BOOST_TEST_MESSAGE("doctor took " << (current_time() - began).count() << " ms, and " << for_two
                                    << " queries");
  BOOST_TEST(for_two > 5);
  sandbox.sql("DELETE FROM lab_job_table WHERE id_job != " + job);  // 26.05 sent them again at its restart.
  const long for_a_thousand = queries();
  BOOST_TEST(for_a_thousand <= for_two, asked);
}

BOOST_AUTO_TEST_CASE(a_daemon_that_is_down_is_named_alone) {
  for (const std::string daemon : {"prometheus", "slurmdbd"}) {
    sandbox.control("stop", {daemon});
    check(doctor(), daemon,
          daemon == "slurmdbd" ? "cannot connect to slurmdbd" : "no answer from Prometheus");
    sandbox.control("start", {daemon});
    sandbox.control("scraped");
    std::ignore = sandbox.stored_summary(ended_job());
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
