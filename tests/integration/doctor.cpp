#include <fmt/format.h>

#include "support/mock_server.hpp"
#include "support/real_jobs.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {
namespace doctor {

struct Diagnosis {
  /// The names of the checks that failed or warned, with a "?" after the latter.
  std::string trouble;
  /// All that those checks say, and by name what each check saw.
  std::string said;
  std::map<std::string, std::string> seen;
  /// The lines to copy, by check.
  std::map<std::string, std::string> lines;
};

/// A healthy cluster with real jobs and a worker. Each case breaks one thing, and mends it.
struct Clinic {
  static Sandbox& instance() {
    static Sandbox sandbox({});
    return sandbox;
  }

  Clinic() {
    sandbox.sql("DELETE FROM lab_job_table");
    sandbox.control("start", {"worker", jobsum_program(), "worker"});
  }

  ~Clinic() {
    sandbox.control("stop", {"worker"});
    for (const auto& [name, text] : originals) write_file(sandbox.path(name), text);
    if (originals.contains("prometheus.yml")) scrape_afresh();
    if (originals.contains("slurm.conf")) restart("slurmctld");
    if (originals.contains("slurmdbd.conf")) restart("slurmdbd");
  }

  [[nodiscard]] Diagnosis doctor(const Words& words = {}, const Words& as_user = {}) const {
    const Finished done = run(sandbox.inside(
        as_user +
        Words{as_user.empty() ? jobsum_program() : sandbox.path("jobsum").string(), "doctor", "--json"} +
        words));
    const auto reply = parse_json(done.out);
    Diagnosis found;
    for (const auto& check : reply["checks"].GetArray()) {
      const std::string name = check["name"].GetString();
      const std::string status = check["status"].GetString();
      found.seen[name] = fmt::format("{}: {}", status, check["seen"].GetString());
      for (const auto& line : check["lines"].GetArray())
        found.lines[name] += std::string(line.GetString()) + "\n";
      if (status != "failed" && status != "warning") continue;
      found.trouble +=
          fmt::format("{}{}{}", found.trouble.empty() ? "" : ", ", name, status == "failed" ? "" : "?");
      found.said += fmt::format("{}: {}; {}\n{}", name, check["seen"].GetString(), check["fix"].GetString(),
                                found.lines[name]);
    }
    BOOST_TEST(done.status == (reply["ok"].GetBool() ? 0 : 1));
    BOOST_TEST(reply["ok"].GetBool() == (done.out.find(R"("status":"failed")") == std::string::npos));
    return found;
  }

  void check(const Diagnosis& found, const std::string& trouble, const std::string& cause) const {
    BOOST_TEST(found.trouble == trouble, found.trouble << " instead of " << trouble << "\n"
                                                       << found.said << sandbox.log("worker"));
    BOOST_TEST(contains(found.said, cause));
  }

  void change(const std::string& file, const std::string& from, const std::string& to) {
    std::string text = read_file(sandbox.path(file));
    originals.try_emplace(file, text);
    const std::size_t at = from.empty() ? text.size() : text.find(from);
    write_file(sandbox.path(file), text.replace(at, from.size(), to));
  }

  void restart(const std::string& daemon) const {
    sandbox.control("stop", {daemon});
    sandbox.control("start", {daemon});
  }

  /// With an empty Prometheus, so that no earlier case's series mislead.
  void scrape_afresh() const {
    sandbox.control("stop", {"prometheus"});
    std::filesystem::remove_all(sandbox.path("prometheus"));
    sandbox.control("start", {"prometheus"});
    sandbox.control("scraped");
  }

  /// Has Prometheus relabel the series of both nodes, by a rule in JSON.
  void relabel(const std::string& rule) {
    change("prometheus.yml", R"("job_name")", R"("metric_relabel_configs": [)" + rule + R"(], "job_name")");
    scrape_afresh();
  }

  [[nodiscard]] std::string ended_job() const {
    std::string job = sandbox.submit({"-N2"}, "srun sleep 3");
    BOOST_TEST_REQUIRE(eventually([&] {
      return sandbox.slurm({"sacct", "-XnP", "-o", "State,NodeList", "-j", job}) == "COMPLETED|node[1-2]";
    }));
    return job;
  }

  /// A GPU of node1 with Princeton's metrics and these further labels, over the last minute.
  void load_gpu(const std::string& labels) const {
    std::string samples;
    for (int ago = 60; ago >= 0; --ago)
      samples += fmt::format(R"({}[{}, "50"])", ago < 60 ? "," : "",
                             (current_time() - Seconds(ago)).time_since_epoch().count());
    std::string lines;
    for (const char* metric :
         {"nvidia_gpu_duty_cycle", "nvidia_gpu_memory_used_bytes", "nvidia_gpu_memory_total_bytes"}) {
      lines += fmt::format(
          R"({{"labels": {{"__name__": "{}", "instance": "node1:9306", "job": "cgroup", "minor_number": "0"{}}}, "samples": [{}]}})"
          "\n",
          metric, labels, samples);
    }
    sandbox.control("load", {}, lines);
  }

  /// The words that run a command as a user with no rights in Slurm.
  [[nodiscard]] Words as_nobody() const {
    std::filesystem::copy_file(jobsum_program(), sandbox.path("jobsum"),
                               std::filesystem::copy_options::skip_existing);
    return {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"};
  }

  Sandbox& sandbox = instance();
  std::map<std::string, std::string> originals;
};

}  // namespace doctor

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

BOOST_AUTO_TEST_CASE(another_clusters_label_is_named_and_the_printed_line_brings_the_summary) {
  sandbox.slurm({"sacctmgr", "-i", "add", "cluster", "annex"});
  relabel(R"({"target_label": "cluster", "replacement": "annex"})");
  const std::string job = ended_job();
  check(doctor(), "cluster label, job series",
        "the cluster matcher leaves nothing: its series have cluster=\"annex\"");
  Diagnosis found = doctor({job});
  check(found, "stored?, CPU samples", "the cluster matcher");

  change("jobsum.toml", "", found.lines["CPU samples"]);
  run(sandbox.inside({"sh", "-c", jobsum_program() + found.lines["stored"].substr(6)})).checked();
  BOOST_TEST(sandbox.stored_summary(job).nodes.size() == 2U);
}

BOOST_AUTO_TEST_CASE(the_first_matcher_that_leaves_nothing_is_named_also_by_a_report_and_a_backfill) {
  change("jobsum.toml", "", "[store]\nwait_for_samples = '1ms'\n");
  const std::vector<std::pair<std::string, std::string>> faults{
      {R"({"source_labels": ["__name__"], "target_label": "__name__", "replacement": "our_$1"})",
       "the metric matcher leaves nothing: node1:9306, node2:9306 is up, with no job series that jobsum "
       "knows; it has our_cgroup_cpu"},
      {R"({"source_labels": ["jobid"], "target_label": "jobid", "replacement": "s5K1KKYAYG5D00"})",
       "the job matcher leaves nothing: cgroup_memory_rss_bytes on node1, node2 has jobid=s5K1KKYAYG5D00"},
      {R"({"action": "labeldrop", "regex": "cluster"}, {"source_labels": ["instance"], "target_label": "instance", "replacement": "bmc-$1"})",
       "the node matcher leaves nothing: its series are on bmc-node1:9306, bmc-node2:9306"}};
  for (const auto& [rule, cause] : faults) {
    if (originals.contains("prometheus.yml"))
      write_file(sandbox.path("prometheus.yml"), originals["prometheus.yml"]);
    relabel(rule);
    const std::string job = ended_job();
    check(doctor({job}), "stored?, CPU samples", cause);
    BOOST_TEST(contains(doctor().said, cause));
    for (const Words& words : {Words{job}, Words{"backfill", "--dry-run", "--jobs", job}}) {
      const std::string said = sandbox.jobsum(words).err;
      BOOST_TEST(contains(said, cause));
      BOOST_TEST(contains(said, "; see `jobsum doctor " + job + "`\n"));
    }
  }
}

BOOST_AUTO_TEST_CASE(samples_at_another_time_and_a_run_before_all_samples_name_the_time_matcher) {
  const std::string job = ended_job();
  sandbox.control("stop", {"worker"});
  for (const auto& [shift, cause] : {std::pair("3600", "its series have samples only after the run's"),
                                     {"864000", "Prometheus holds no scrapes at all from around"}}) {
    sandbox.sql(
        fmt::format("UPDATE lab_job_table SET admin_comment = NULL, time_submit = 1, time_start = time_start "
                    "- {0}, time_end = time_end - {0}",
                    shift));
    check(doctor({job}), "stored?, CPU samples", std::string("the time matcher leaves nothing: ") + cause);
  }
}

BOOST_AUTO_TEST_CASE(a_target_that_is_down_or_absent_is_not_scraped_and_adding_it_brings_the_summary) {
  sandbox.control("stop", {"sampler-node2"});
  std::string job = ended_job();
  std::ignore = sandbox.stored_summary(job);
  BOOST_TEST(eventually([&] { return !doctor().trouble.empty(); }));
  check(doctor(), "nodes", "not scraped: the target is down at node2:9306");
  check(doctor({job}), "CPU samples", "1 of 2 nodes, with none on node2: not scraped: the target is down");
  sandbox.control("start", {"sampler-node2"});

  change("prometheus.yml", "node2:9306", "typo2:9306");
  change(
      "prometheus.yml", R"("job_name")",
      R"("metric_relabel_configs": [{"source_labels": ["instance"], "regex": "typo.*", "action": "drop"}], "job_name")");
  scrape_afresh();
  sandbox.sql("DELETE FROM lab_job_table");
  check(doctor(), "nodes",
        "Prometheus has no target for node2 (Slurm knows no node as typo2:9306); add each node's exporter");
  change("prometheus.yml", "typo2:9306", "node2:9306");
  scrape_afresh();
  BOOST_TEST(sandbox.stored_summary(ended_job()).nodes.size() == 2U);
}

BOOST_AUTO_TEST_CASE(a_target_without_job_series_is_laid_to_slurms_cgroups_or_to_the_exporter) {
  relabel(R"({"action": "labeldrop", "regex": "jobid"})");
  std::string job = ended_job();
  const Diagnosis found = doctor();
  check(found, "job series", "has an empty jobid; Slurm makes no cgroups for jobs (TaskPlugin=");
  BOOST_TEST(contains(found.said,
                      "none, ProctrackType=proctrack/linuxproc, JobAcctGatherType=jobacct_gather/linux)"));

  write_file(sandbox.path("prometheus.yml"), originals["prometheus.yml"]);
  relabel(R"({"source_labels": ["__name__"], "regex": "cgroup.*", "action": "drop"})");
  job = ended_job();
  // Only the controller reads this: the nodes must make no cgroups on the host.
  change("slurm.conf", "TaskPlugin=task/none", "TaskPlugin=task/cgroup");
  restart("slurmctld");
  check(doctor({job}), "stored?, CPU samples",
        "is up, with no job series; the exporter misses Slurm's cgroups");
  check(doctor(), "job series", "<node>_slurmstepd.scope");
}

BOOST_AUTO_TEST_CASE(gpu_series_without_a_job_have_no_ownership_mapping) {
  originals["prometheus.yml"] = read_file(sandbox.path("prometheus.yml"));
  const std::string job = ended_job();
  std::ignore = sandbox.stored_summary(job);
  load_gpu("");
  check(doctor(), "GPU series?", "GPU series exist, none with a job");
  sandbox.sql(
      "UPDATE lab_job_table SET tres_alloc = CONCAT(tres_alloc, ',', (SELECT id FROM tres_table WHERE name = "
      "'gpu'), '=1')");
  check(doctor(), "GPU series", "has an empty jobid; no ownership mapping");
  check(doctor({job}), "GPU samples", "0 of 1 GPUs, with none on node1, node2");
}

BOOST_AUTO_TEST_CASE(gpu_series_that_slurm_does_not_record_name_the_tres) {
  originals["prometheus.yml"] = read_file(sandbox.path("prometheus.yml"));
  std::ignore = sandbox.stored_summary(ended_job());
  change("slurm.conf", "AccountingStorageTRES=", "#");
  restart("slurmctld");
  check(doctor(), "", "");
  load_gpu(R"(, "jobid": "77")");
  check(doctor(), "TRES", "AccountingStorageTRES lacks gres/gpu");
}

BOOST_AUTO_TEST_CASE(with_no_trigger_nothing_is_stored_and_starting_the_worker_brings_the_summary) {
  sandbox.control("stop", {"worker"});
  change("jobsum.toml", "", "[store]\nwait_for_samples = '1ms'\n");
  const std::string job = ended_job();
  BOOST_TEST(sandbox.jobsum({job}).status == 0);
  check(doctor(), "trigger, summaries",
        "no plugin is set up, and no worker runs on this host; start the worker");
  BOOST_TEST(contains(doctor().said, "0 of the last 1 runs have one (0%)"));
  sandbox.control("start", {"worker", jobsum_program(), "worker"});
  std::ignore = sandbox.stored_summary(job);
  check(doctor(), "", "");
}

BOOST_AUTO_TEST_CASE(a_worker_that_is_no_operator_is_named_and_the_printed_command_brings_the_summary,
                     *boost::unit_test::precondition(is_root)) {
  sandbox.control("stop", {"worker"});
  const Words user = Words{"setpriv", "--reuid=daemon", "--regid=daemon", "--clear-groups"};
  std::ignore = as_nobody();
  std::filesystem::permissions(sandbox.path("work"), std::filesystem::perms::all);
  sandbox.control("start",
                  Words{"worker"} + user +
                      Words{sandbox.path("jobsum"), "worker", "--state-dir", sandbox.path("work/state")});
  const std::string job = ended_job();
  Diagnosis found = doctor();
  check(found, "trigger", "the worker runs as daemon, who is not an operator");
  BOOST_TEST(contains(doctor({}, user).seen["right to write"], "skipped: daemon is not an operator"));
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
  Diagnosis found = doctor({}, as_nobody());
  check(found, "", "");
  BOOST_TEST(contains(found.seen["prometheus"], "skipped: you may not read"));
  BOOST_TEST(lacks(doctor({"999"}, as_nobody()).said, "PrivateData"));

  change("slurmdbd.conf", "", "PrivateData=jobs\n");
  restart("slurmdbd");
  check(doctor({job}, as_nobody()), "job",
        "PrivateData=jobs in slurmdbd.conf hides other users' jobs from you");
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
  restart("slurmdbd");
  restart("slurmctld");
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

  const MockServer ahead(
      200,
      fmt::format(
          R"({{"status":"success","data":{{"resultType":"vector","result":[{{"metric":{{}},"value":[1,"{}"]}}]}}}})",
          to_seconds((current_time() + 1h + 500ms).time_since_epoch())));
  change("jobsum.toml", sandbox.url(), ahead.url());
  BOOST_TEST(contains(doctor().seen["clock"], "failed: Prometheus is 3"));
}

BOOST_AUTO_TEST_CASE(a_thousand_nodes_take_no_more_queries_than_two) {
  const auto queries = [&] { return std::ranges::count(sandbox.jobsum({"doctor", "-d"}).err, '\n'); };
  std::ignore = sandbox.stored_summary(ended_job());
  const long for_two = queries();
  originals["prometheus.yml"] = read_file(sandbox.path("prometheus.yml"));
  change(
      "slurm.conf", "",
      "NodeName=big[1-998] NodeAddr=127.0.[2-3].[1-250],127.0.4.[1-250],127.0.5.[1-248] Port=1 State=DOWN\n");
  restart("slurmctld");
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
  BOOST_TEST(queries() <= for_two);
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
