#include <slurm/slurm_version.h>

#include <regex>

#include "support/real_jobs.hpp"

namespace jobsum::test {

BOOST_AUTO_TEST_SUITE(backup_controller)

BOOST_AUTO_TEST_CASE(it_starts_a_worker_only_while_it_is_in_control) {
  const Sandbox sandbox({"--trigger=jobcomp", "--slurm-conf=SlurmctldHost=backup(127.0.0.2)",
                         "--slurm-conf=SlurmctldTimeout=4", "--slurm-conf=MessageTimeout=3"});
  // With the primary's pid file it would end the primary, and it would take "localhost" for itself.
  std::string conf = read_file(sandbox.path("slurm.conf"));
  conf = std::regex_replace(conf, std::regex("slurmctld.pid"), "backup.pid");
  conf = std::regex_replace(conf, std::regex("SlurmctldHost=localhost"), "SlurmctldHost=primary");
  write_file(sandbox.path("backup.conf"), conf);
  write_file(sandbox.path("hosts"), "127.0.0.1 localhost\n127.0.0.2 backup\n");
  sandbox.control("start", {"backup", "env", "LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_HOSTNAME=backup",
                            "NSS_WRAPPER_HOSTS=" + sandbox.path("hosts").string(),
                            "SLURM_CONF=" + sandbox.path("backup.conf").string(), "slurmctld", "-D"});
  const auto logs = [&](const std::string& daemon, const char* words) {
    std::ignore = eventually([&] { return contains(sandbox.log(daemon), words); });
    return contains(sandbox.log(daemon), words);
  };
  const auto is_stored = [&](const std::string& job) {
    std::ignore = eventually([&] { return !sandbox.comment(job).empty(); });
    return contains(sandbox.slurm({"sacct", "-XP", "-o", "State,Elapsed,AdminComment", "-j", job}), "JS1:H");
  };
  BOOST_TEST_REQUIRE(logs("backup", "running in background mode"));
  BOOST_TEST(lacks(sandbox.log("backup"), "jobsum: summarizing"));

  sandbox.control("stop", {"slurmctld"});
  BOOST_TEST_REQUIRE(logs("backup", "jobsum: summarizing"));
  const std::string meanwhile = sandbox.submit({}, sandbox.until_sampled());
  sandbox.wait_until_gone(meanwhile);
  // With or without a plugin, this backup of 26.05 sends slurmdbd no record. The primary does on its return.
  if (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0)) BOOST_TEST(is_stored(meanwhile));
  const std::vector<pid_t> of_the_backup = workers(sandbox);
  BOOST_TEST(of_the_backup.size() == 1U);

  sandbox.control("start", {"slurmctld"});
  BOOST_TEST(eventually([&] {
    const std::vector<pid_t> now = workers(sandbox);
    return now.size() == 1 && now != of_the_backup;
  }));
  BOOST_TEST(is_stored(meanwhile));
  BOOST_TEST(is_stored(sandbox.submit({}, sandbox.until_sampled())));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
