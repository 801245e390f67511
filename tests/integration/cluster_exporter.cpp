#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "jobsum/core/text.hpp"
#include "jobsum/core/user.hpp"
#include "support/busy_cluster.hpp"
#include "support/checks.hpp"

namespace jobsum::test {

struct BusyClusterFixture {
  static BusyCluster& instance() {
    static BusyCluster busy;
    return busy;
  }

  BusyCluster& cluster = instance();
};

BOOST_FIXTURE_TEST_SUITE(cluster_exporter, BusyClusterFixture)

/// From words, joined by spaces, to a count.
using Tally = std::map<std::string, double>;

Tally tally_lines(const std::string& lines) {
  Tally tally;
  for (const std::string_view line : split(lines, "\n")) ++tally[std::string(line)];
  return tally;
}

Tally tally_samples(const Scrape& scrape, const std::string& name, const std::string& label) {
  Tally tally;
  for (const ScrapedSample& sample : scrape.all(name))
    tally[sample.labels.at("partition") + " " + sample.labels.at(label)] += sample.value;
  return tally;
}

bool is_up(const RunningExporter& exporter) { return exporter.scrape().value("slurm_up") == 1; }

boost::test_tools::assertion_result may_change_user(boost::unit_test::test_unit_id) {
  boost::test_tools::assertion_result result(geteuid() == 0);
  result.message() << "only root can run the exporter as another user";
  return result;
}

BOOST_AUTO_TEST_CASE(jobs_agree_with_squeue_and_with_what_they_asked_for) {
  const Scrape scrape = RunningExporter(cluster.exporter()).scrape();
  BOOST_TEST_INFO_SCOPE(scrape.text);
  BOOST_TEST((tally_samples(scrape, "slurm_jobs_num", "state") ==
              tally_lines(cluster.slurm({"squeue", "-ahr", "-tall", "-o%P %T"}))));
  BOOST_TEST((tally_samples(scrape, "slurm_jobs_pending_by_reason", "reason") ==
              tally_lines(cluster.slurm({"squeue", "-ahr", "-tPD", "-o%P %r"}))));
  const auto jobs = [&](const std::string& figure, const char* state) {
    return scrape.value("slurm_jobs_" + figure,
                        {{"cluster", "lab"}, {"partition", "main"}, {"state", state}});
  };
  BOOST_TEST(jobs("num", "PENDING").value() == BusyCluster::kHeldTasks);
  BOOST_TEST(jobs("cpus_req", "PENDING").value() == 4 * BusyCluster::kHeldTasks);
  BOOST_TEST(jobs("nodes_req", "PENDING").value() == 2 * BusyCluster::kHeldTasks);
  BOOST_TEST(jobs("mem_req_bytes", "PENDING").value() == 2 * kGiB * BusyCluster::kHeldTasks);
  BOOST_TEST(!jobs("cpus_alloc", "PENDING").has_value());
  BOOST_TEST(jobs("cpus_alloc", "RUNNING").value() == 5);
  BOOST_TEST(jobs("nodes_alloc", "RUNNING").value() == 2);
  BOOST_TEST(jobs("mem_alloc_bytes", "RUNNING").value() == 1636 * kMiB);
  for (const ScrapedSample& sample : scrape.all("slurm_jobs_num")) BOOST_TEST(sample.labels.size() == 3);
}

BOOST_AUTO_TEST_CASE(nodes_partitions_and_gpus_agree_with_sinfo) {
  const Scrape scrape = RunningExporter(cluster.exporter()).scrape();
  BOOST_TEST_INFO_SCOPE(scrape.text);
  std::string states = cluster.slurm({"sinfo", "-ahN", "-o%R %T"});
  std::erase(states, '*');
  BOOST_TEST((tally_samples(scrape, "slurm_nodes_state", "state") == tally_lines(states)), states);
  for (const std::string partition : {"main", "short", "shut"}) {
    const auto nodes = [&](const char* name) {
      return scrape.value(name, {{"partition", partition}}).value();
    };
    const auto whole = [&](const char* name) { return scrape.value(name, {{"name", partition}}).value(); };
    const std::string row = cluster.slurm({"sinfo", "-h", "-p", partition, "-o%C/%D/%a"});
    const std::vector<std::string_view> fields = split(row, "/");
    BOOST_TEST(nodes("slurm_nodes_cpus_alloc") == parse_number<int>(fields.at(0)).value());
    BOOST_TEST(nodes("slurm_nodes_cpus") == parse_number<int>(fields.at(3)).value());
    BOOST_TEST(whole("slurm_partitions_total_cpus") == parse_number<int>(fields.at(3)).value());
    BOOST_TEST(whole("slurm_partitions_total_nodes") == parse_number<int>(fields.at(4)).value());
    BOOST_TEST(whole("slurm_partitions_state") == (fields.at(5) == "up" ? 1 : 0));
  }
  const LabelValues in_short{{"partition", "short"}};
  BOOST_TEST(scrape.value("slurm_nodes_mem_total_bytes", in_short).value() == 5000 * kMiB);
  BOOST_TEST(scrape.value("slurm_nodes_mem_alloc_bytes", in_short).value() == 100 * kMiB);
  BOOST_TEST(scrape.value("slurm_nodes_gpus", in_short).value() == 2);
  BOOST_TEST(scrape.value("slurm_nodes_gpus_alloc", in_short).value() == 1);
  BOOST_TEST(scrape.value("slurm_cluster_gpus", {{"type", "a100"}}).value() == 2);
  BOOST_TEST(scrape.value("slurm_cluster_gpus_alloc").value() == 1);
  BOOST_TEST(scrape.value("slurm_cluster_nodes", {{"state", "mixed"}}).value() == 1);
}

BOOST_AUTO_TEST_CASE(flags_and_variables_add_labels_and_any_job_name_stays_text) {
  const Words flags{"--label.job-name",  "--label.user",      "--label.job-id",
                    "--label.node-name", "--label.node-arch", "--include-zeros"};
  const Words variables{"METRIC_LABEL_JOB_NAME=include",  "METRIC_LABEL_USER_ID=Include",
                        "METRIC_LABEL_JOB_ID=INCLUDE",    "METRIC_LABEL_NODE_NAME=include",
                        "METRIC_LABEL_NODE_ARCH=include", "METRIC_VALUE_NULL=include"};
  for (const Words& command : {cluster.exporter(flags), cluster.exporter({}, variables)}) {
    const RunningExporter exporter(command);
    const Scrape scrape = exporter.scrape();
    BOOST_TEST_INFO_SCOPE(scrape.text);
    BOOST_TEST(scrape.objections() == Words{}, boost::test_tools::per_element());
    BOOST_TEST(scrape.value("slurm_jobs_num", {{"name", R"(a"b\c\x0ad\xff)"}}).value() ==
               BusyCluster::kHeldTasks);
    BOOST_TEST(
        scrape.value("slurm_jobs_num", {{"id", cluster.gpu_job}, {"user", user_name(geteuid())}}).value() ==
        1);
    BOOST_TEST(scrape.value("slurm_nodes_cpus_alloc", {{"name", "spare"}}).value() == 0);
    BOOST_TEST(!scrape.value("slurm_nodes_cpu_load", {{"name", "spare"}}).has_value());
    const LabelValues node2{{"partition", "short"}, {"arch", cluster.slurm({"uname", "-m"})}};
    BOOST_TEST(eventually([&] {  // The node may report anew between the two.
      const Scrape latest = exporter.scrape();
      return cluster.slurm({"sinfo", "-hN", "-pshort", "-nnode2", "-o%O %e"}) ==
             fmt::format("{:.2f} {}", latest.value("slurm_nodes_cpu_load", node2).value(),
                         latest.value("slurm_nodes_mem_free_bytes", node2).value() / kMiB);
    }));
  }
  const RunningExporter overruled(cluster.exporter({"--label.user=false"}, {"METRIC_LABEL_USER_ID=include"}));
  BOOST_TEST(lacks(overruled.scrape().text, "user="));
}

BOOST_AUTO_TEST_CASE(statistics_agree_with_sdiag_and_are_never_reset) {
  const RunningExporter exporter(cluster.exporter());
  const double since = cluster.sdiag(R"(Data since[^(]*)");
  const double cycles_before = cluster.sdiag("Total cycles:");
  BOOST_TEST(exporter.scrape().value("slurm_sdiag_jobs_submitted_total").value() == 0);
  for (int job = 0; job < 2; ++job) cluster.slurm({"scancel", cluster.submit({"--hold"}, "true")});
  const Scrape scrape = exporter.scrape();
  BOOST_TEST_INFO_SCOPE(scrape.text);
  const auto figure = [&](const std::string& name) { return scrape.value("slurm_sdiag_" + name).value(); };
  BOOST_TEST(figure("jobs_submitted_total") == 2);
  BOOST_TEST(scrape.value("slurm_sdiag_rpcs_total", {{"type", "REQUEST_SUBMIT_BATCH_JOB"}}).value() == 2);
  for (const std::string outcome : {"submitted", "started", "completed", "canceled", "failed"})
    BOOST_TEST(figure("jobs_" + outcome + "_since_reset") == cluster.sdiag("Jobs " + outcome + ":"), outcome);
  BOOST_TEST(figure("schedule_cycles_since_reset") >= cycles_before);
  BOOST_TEST(figure("schedule_cycles_since_reset") <= cluster.sdiag("Total cycles:"));
  BOOST_TEST(figure("last_reset_timestamp_seconds") == since);
  BOOST_TEST(eventually([&] {  // A cycle may run between the two.
    const Scrape latest = exporter.scrape();
    const auto agrees = [&](const std::string& name, double scale, const char* label) {
      return near(latest.value("slurm_sdiag_" + name).value() * scale, cluster.sdiag(label), 0.999);
    };
    return agrees("schedule_cycle_mean_seconds", 1e6, "Mean cycle:") &&
           agrees("schedule_cycle_max_seconds", 1e6, "Max cycle:") &&
           agrees("jobs_pending", 1, "Jobs pending:") && agrees("jobs_running", 1, "Jobs running:");
  }));
}

BOOST_AUTO_TEST_CASE(the_manual_has_every_metric) {
  const std::string manual = read_file(source_path("docs/cluster-exporter.md"));
  for (const ScrapedSample& sample : RunningExporter(cluster.exporter()).scrape().samples)
    BOOST_TEST(manual.find('`' + sample.name + '`') != std::string::npos, sample.name);
}

BOOST_AUTO_TEST_CASE(scrapers_and_a_real_prometheus_share_one_load) {
  const RunningExporter exporter(cluster.exporter({"--slurm.cache-period=1h", "--label.job-name"}));
  const auto loads = [&] { return cluster.sdiag(R"(REQUEST_JOB_INFO .*?count:)"); };
  const double before = loads();
  std::list<Process> scrapers;
  const Words curl{"curl", "--disable", "-fsS", "--noproxy", "*"};
  for (int i = 0; i < 8; ++i) scrapers.emplace_back(curl + Words{exporter.url() + "/metrics"});
  for (Process& scraper : scrapers)
    BOOST_TEST(Scrape(scraper.wait().checked()).value("slurm_up").value() == 1);

  cluster.control("stop", {"prometheus", "--kill"});
  write_file(
      cluster.path("prometheus.yml"),
      fmt::format(
          "scrape_configs: [{{job_name: slurm, scrape_interval: 1s, static_configs: [targets: ['{}']]}}]",
          split(exporter.url(), "/").back()));
  cluster.control("start", {"prometheus"});
  const Words query{"promtool", "query", "instant", cluster.url(), R"(sum(slurm_jobs_num{state="PENDING"}))"};
  const std::string pending = fmt::format("=> {} @", BusyCluster::kHeldTasks + 1);
  BOOST_TEST(eventually([&] { return contains(run(query).out, pending); }));
  BOOST_TEST(loads() == before + 1);
}

BOOST_AUTO_TEST_CASE(a_slurmctld_that_hangs_leaves_only_up_0_and_does_not_hold_up_the_exit) {
  const RunningExporter exporter(cluster.exporter({"--slurm.timeout=500ms"}));
  RunningExporter stopped(cluster.exporter({"--slurm.timeout=100ms"}));
  BOOST_TEST(eventually([&] { return is_up(exporter); }));
  const pid_t slurmctld = std::stoi(cluster.control("pid", {"slurmctld"}));
  kill(slurmctld, SIGSTOP);
  for (int i = 0; i < 2; ++i) {
    const Scrape scrape = exporter.scrape();
    BOOST_TEST(scrape.samples.size() == 1);
    BOOST_TEST(scrape.value("slurm_up").value() == 0);
  }
  BOOST_TEST(!is_up(stopped));
  BOOST_TEST(stopped.stop().status == 0);
  kill(slurmctld, SIGCONT);
  BOOST_TEST(eventually([&] { return is_up(exporter); }));
  BOOST_TEST(contains(exporter.log(), "slurmctld has not answered within 0.5 s"));
  BOOST_TEST(contains(exporter.log(), "slurmctld answers again"));
}

BOOST_AUTO_TEST_CASE(a_slurmctld_that_is_down_is_not_waited_for_and_counters_run_on_after_it) {
  // If it waited for libslurm's retries, the scrape would give up first.
  // The real controller is the backup here, behind a primary that is gone for good.
  write_file(cluster.path("patient.conf"),
             "MessageTimeout=99\nSlurmctldHost=gone(127.0.1.9)\n" + read_file(cluster.path("slurm.conf")));
  const RunningExporter exporter(
      cluster.exporter({"--slurm.timeout=1h"}, {"SLURM_CONF=" + cluster.path("patient.conf").string()}));
  const auto submit_one = [&] { std::ignore = cluster.submit({"--hold"}, "true"); };
  BOOST_TEST(is_up(exporter));
  submit_one();
  BOOST_TEST(is_up(exporter));
  cluster.control("stop", {"slurmctld"});
  const Scrape scrape = exporter.scrape();
  BOOST_TEST(scrape.samples.size() == 1);
  BOOST_TEST(scrape.value("slurm_up").value() == 0);
  BOOST_TEST(contains(exporter.log(), "`scontrol ping`"));
  cluster.control("start", {"slurmctld"});
  submit_one();
  BOOST_TEST(exporter.scrape().value("slurm_sdiag_jobs_submitted_total").value() == 2);
}

BOOST_AUTO_TEST_CASE(what_private_data_hides_is_left_out_and_not_zero,
                     *boost::unit_test::precondition(may_change_user)) {
  // The build folder may be closed to that user.
  std::filesystem::copy_file(exporter_program("cluster"), cluster.path("exporter"));
  const RunningExporter exporter(
      cluster.inside({"setpriv", "--reuid=daemon", "--regid=daemon", "--clear-groups",
                      cluster.path("exporter"), "--slurm.cache-period=1ms"}));
  const auto sees_jobs = [&] {
    return exporter.scrape().value("slurm_jobs_num", {{"state", "RUNNING"}}) == 2;
  };
  const Scrape scrape = exporter.scrape();
  BOOST_TEST_INFO_SCOPE(scrape.text << exporter.log());
  BOOST_TEST(scrape.value("slurm_data_visible", {{"data", "jobs"}}).value() == 0);
  BOOST_TEST(scrape.value("slurm_data_visible", {{"data", "partitions"}}).value() == 0);
  BOOST_TEST(scrape.value("slurm_cluster_gpus").value() == 2);
  BOOST_TEST(lacks(scrape.text, "slurm_jobs_"));
  BOOST_TEST(lacks(scrape.text, "partition="));
  BOOST_TEST(contains(exporter.log(), "PrivateData hides data from user daemon"));

  cluster.slurm({"sacctmgr", "-i", "add", "user", "daemon", "account=root", "adminlevel=operator"});
  BOOST_TEST(eventually(sees_jobs));
  cluster.slurm({"sacctmgr", "-i", "modify", "user", "daemon", "set", "adminlevel=none"});
  BOOST_TEST(eventually([&] { return !sees_jobs(); }));
  cluster.replace_setting("PrivateData=jobs,partitions", "");
  BOOST_TEST(eventually(sees_jobs));
}

BOOST_AUTO_TEST_CASE(wrong_settings_are_named) {
  const auto refusal = [&](const Words& flags, const Words& variables, int status) {
    const Finished finished =
        run(cluster.exporter(flags + Words{"--web.listen-address=127.0.0.1:0"}, variables));
    BOOST_TEST(finished.status == status);
    return finished.err;
  };
  BOOST_TEST(contains(refusal({"--slurm.timeout=0s"}, {}, 2), R"(--slurm.timeout cannot be "0s"; give a)"));
  BOOST_TEST(contains(refusal({"--slurm.cache-period=10"}, {}, 2), R"(--slurm.cache-period cannot be "10")"));
  BOOST_TEST(contains(refusal({}, {"METRIC_VALUE_NULL=yes"}, 2),
                      R"(METRIC_VALUE_NULL is "yes"; set it to include)"));
  BOOST_TEST(contains(refusal({}, {"SLURM_CONF=" + cluster.path("absent").string()}, 1),
                      "correct or unset SLURM_CONF"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
