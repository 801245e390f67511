#include "support/real_jobs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"

namespace jobsum::test {
namespace {

void check_cluster_is_well(const Sandbox& sandbox) {
  BOOST_TEST(contains(sandbox.slurm({"scontrol", "ping"}), "is UP"));
  BOOST_TEST(eventually([&] { return sandbox.slurm({"sinfo", "-hN", "-o", "%T"}) == "idle\nidle"; }, 10s));
}

void wait_for_message(const ReadLog& log, std::size_t from, const std::string& words) {
  std::ignore = eventually([&] { return contains(log().substr(from), words); });
  BOOST_TEST(contains(log().substr(from), words));
}

}  // namespace

std::string submit_burner(const Sandbox& sandbox, const Words& options) {
  // CPU time is carried on to the end at its last rate, so the rest must hold two scrapes.
  return sandbox.submit(Words{"-N2", "-c2", "--mem=500"} + options,
                        fmt::format("srun '{}' 1.5 100 3.5; date +%s%3N >ended.$SLURM_JOB_ID",
                                    source_path("scripts/burn").string()));
}

void check_burner(const Sandbox& sandbox, const std::string& job) {
  const Summary summary = sandbox.stored_summary(job);
  BOOST_TEST(summary.elapsed_seconds ==
             std::stod(sandbox.slurm({"sacct", "-XnP", "-o", "ElapsedRaw", "-j", job})));
  BOOST_TEST(summary.nodes.size() == 2U);
  for (const char* name : {"node1", "node2"}) {
    const Node& node = summary.nodes.at(name);
    BOOST_TEST(near(node.cpu_seconds, 1.55, 0.2));
    BOOST_TEST(near(node.used_memory_bytes, 106 * kMiB, 6 * kMiB));
    BOOST_TEST(node.cpus.value() == 2);
    BOOST_TEST(node.total_memory_bytes.value() == 500 * kMiB);
  }
}

void check_prometheus_outage(const Sandbox& sandbox, const ReadLog& log) {
  const std::size_t before = log().size();
  // The job ends only once Prometheus, which has seen most of it, is down.
  const std::string job = sandbox.submit(
      {}, sandbox.until_sampled() + "; touch ripe; until [ -e go ]; do sleep 0.05; done; rm go ripe");
  BOOST_TEST_REQUIRE(eventually([&] { return std::filesystem::exists(sandbox.path("work/ripe")); }));
  sandbox.control("stop", {"prometheus"});
  write_file(sandbox.path("work/go"), "");
  sandbox.wait_until_gone(job);
  wait_for_message(log, before, "no answer from Prometheus at " + sandbox.url());
  BOOST_TEST(sandbox.comment(job) == "");
  check_cluster_is_well(sandbox);

  sandbox.control("start", {"prometheus"});
  BOOST_TEST(sandbox.stored_summary(job).nodes.size() == 1U);
  sandbox.control("scraped");
}

void check_slurmdbd_outage(const Sandbox& sandbox, const ReadLog& log) {
  const std::size_t before = log().size();
  const std::string job = submit_burner(sandbox);
  sandbox.control("stop", {"slurmdbd", "--kill"});
  sandbox.wait_until_gone(job);
  wait_for_message(log, before, "cannot connect to slurmdbd: Connection refused");
  check_cluster_is_well(sandbox);

  sandbox.control("start", {"slurmdbd"});
  check_burner(sandbox, job);
}

void check_broken_configuration(const Sandbox& sandbox, const ReadLog& log,
                                const std::function<void()>& restart) {
  const std::size_t before = log().size();
  const std::string good = read_file(sandbox.path("jobsum.toml"));
  write_file(sandbox.path("jobsum.toml"), good + "scrape_intervall = 1\n");
  restart();
  const std::string job = submit_burner(sandbox);
  sandbox.wait_until_gone(job);
  wait_for_message(log, before, "jobsum.toml:4: prometheus.scrape_intervall is not a setting");
  BOOST_TEST(sandbox.comment(job) == "");
  check_cluster_is_well(sandbox);

  write_file(sandbox.path("jobsum.toml"), good);
  check_burner(sandbox, job);
}

boost::test_tools::assertion_result is_root(boost::unit_test::test_unit_id /*unit*/) {
  boost::test_tools::assertion_result result(geteuid() == 0);
  result.message() << "it needs root";
  return result;
}

bool is_connected_to(const std::string& url, const std::string& process) {
  const std::string sockets = run({"ss", "-Hptn", "dport", "=", url.substr(url.rfind(':'))}).checked();
  return bool(contains(sockets, process));
}

pid_t worker_after(const Sandbox& sandbox, pid_t before) {
  std::vector<pid_t> found;
  BOOST_TEST_REQUIRE(eventually([&] { return (found = workers(sandbox)).size() == 1 && found[0] != before; }),
                     sandbox.log("slurmctld"));
  return found[0];
}

void reconfigure(const Sandbox& sandbox) {
  const pid_t before = worker_after(sandbox, 0);
  sandbox.slurm({"scontrol", "reconfigure"});
  std::ignore = worker_after(sandbox, before);
}

std::vector<pid_t> workers(const Sandbox& sandbox) {
  std::vector<pid_t> found;
  const std::string descendants = sandbox.control("ps");
  for (const std::string_view pid : split(descendants, "\n")) {
    if (read_file(fmt::format("/proc/{}/comm", pid)) == "jobsum\n")
      found.push_back(parse_number<pid_t>(pid).value());
  }
  return found;
}

}  // namespace jobsum::test
