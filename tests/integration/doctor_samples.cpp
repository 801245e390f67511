#include "support/clinic.hpp"

namespace jobsum::test {

BOOST_FIXTURE_TEST_SUITE(doctor_samples, Clinic)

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
  sandbox.restart("slurmctld");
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
  change("slurm.conf", "AccountingStorageTRES=", "#");
  sandbox.restart("slurmctld");
  const std::string job = ended_job();
  std::ignore = sandbox.stored_summary(job);
  // From 26.05 a controller that restarts sends the records of the earlier cases again.
  sandbox.sql("DELETE FROM lab_job_table WHERE id_job != " + job);
  check(doctor(), "", "");
  load_gpu(R"(, "jobid": "77")");
  check(doctor(), "TRES", "AccountingStorageTRES lacks gres/gpu");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
