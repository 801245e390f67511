#include <fmt/format.h>

#include <csignal>
#include <regex>

#include "jobsum/core/js1.hpp"
#include "support/jobs.hpp"
#include "support/mock_server.hpp"
#include "support/real_jobs.hpp"

namespace jobsum::test {
namespace mail {

namespace fs = std::filesystem;

void write_program(const fs::path& file, const std::string& lines) {
  write_file(file, "#!/bin/sh\n" + lines);
  fs::permissions(file, fs::perms::owner_all);
}

/// A stand-in for sendmail, which keeps each message in a file.
class PostOffice {
 public:
  PostOffice() {
    fs::create_directory(folder_ / "new");
    write_program(folder_ / "sendmail",
                  fmt::format("cd {}; (echo \"X-Arguments: $*\"; /bin/cat) >$$ && /bin/mv $$ new/",
                              (folder_ / "").string()));
  }

  [[nodiscard]] std::string settings() const {
    return fmt::format("[mail]\nsendmail = '{}'\n", (folder_ / "sendmail").string());
  }
  [[nodiscard]] bool empty() const { return fs::is_empty(folder_ / "new"); }

  /// Waits for a message, and takes it out.
  [[nodiscard]] std::string take() const {
    BOOST_TEST_REQUIRE(eventually([&] { return !empty(); }), "no mail came");
    const fs::path file = fs::directory_iterator(folder_ / "new")->path();
    const std::string message = read_file(file);
    fs::remove(file);
    return unwrapped(read_mail(message));
  }

 private:
  TemporaryFolder folder_;
};

struct Mailing {
  /// As slurmctld calls it.
  [[nodiscard]] Finished mail(const std::string& type, const std::string& subject,
                              const std::string& to = "ana") const {
    return run(sandbox.inside({"SLURM_JOB_MAIL_TYPE=" + type, jobsum_program(), "mail", "-s", subject, to}));
  }

  Sandbox& sandbox = Sandbox::shared();
  PostOffice office;
};

}  // namespace mail

BOOST_AUTO_TEST_SUITE(mail)

BOOST_AUTO_TEST_CASE(real_jobs_get_their_reports_and_an_array_gets_one_mail) {
  const PostOffice office;
  const TemporaryFolder folder;
  const Sandbox sandbox({"--trigger", "jobcomp", "--slurm-conf=MailProg=" + (folder / "mail").string(),
                         "--slurm-conf=AccountingStoreFlags=job_script"});
  // slurmctld passes no SLURM_CONF on.
  write_program(folder / "mail", fmt::format(R"(SLURM_CONF={} exec {}-mail "$@")",
                                             sandbox.path("slurm.conf").string(), jobsum_program()));
  sandbox.configure("scrape_interval = '1s'\n[advice]\nmin_run_time = '1s'\nmin_unused_memory_gb = 0\n" +
                    office.settings() + "from = 'Slurm <hpc@example.org>'");

  const std::string job = submit_burner(
      sandbox, {"--mail-type=END", "--mail-user=ana@example.org", "--job-name=<b>é", "--acctg-freq=task=1"});
  const std::string message = office.take();
  for (const std::string& part :
       Words{"[X-Arguments] -oi -- ana@example.org [From] Slurm <hpc@example.org> [To] ana@example.org",
             "[Subject] Slurm Job_id=" + job + " Name=<b>é Ended", "multipart/alternative", "text/html",
             "<td>&#60;b&#62;é</td>", "node2: 00:00:01/", "#SBATCH --mem="}) {
    BOOST_TEST(contains(message, part));
  }
  BOOST_TEST(contains(sandbox.jobsum({"-B", job}).checked(), "\n#!/bin/sh\n"));

  const std::string alone = sandbox.submit({"--exclusive", "--mem=3G"},
                                           fmt::format("{} 4 10 0", source_path("scripts/burn").string()));
  std::ignore = sandbox.stored_summary(alone);
  const std::string report = sandbox.jobsum({alone}).checked();
  BOOST_TEST(contains(report, "CPU Cores: 4 (1 requested)"));
  BOOST_TEST(lacks(report, "#SBATCH"));
  BOOST_TEST(office.empty());

  sandbox.configure("scrape_interval = '30s'");
  const std::string by_slurm = sandbox.jobsum({"-f", job}).checked();
  BOOST_TEST(contains(by_slurm, "CPU Time: 00:00:03"));
  BOOST_TEST(std::regex_search(by_slurm, std::regex(R"(Peak Memory: 2[0-3]\d(\.\d)?MB)")), by_slurm);

  sandbox.configure(kRunsAreShort + office.settings());
  reconfigure(sandbox);
  const std::string array = sandbox.submit({"--array=1-9", "--hold", "--mail-type=END"}, "true");
  BOOST_TEST(eventually([&] { return contains(sandbox.jobsum({array}).out, "Tasks: 9: 9 PENDING"); }, 20s),
             sandbox.jobsum({array}).out);
  sandbox.slurm({"scontrol", "release", array});
  BOOST_TEST(contains(office.take(), "Tasks: 9: 9 COMPLETED"));
  BOOST_TEST(office.empty());
}

BOOST_FIXTURE_TEST_CASE(five_thousand_tasks_make_one_mail_from_their_stored_summaries, Mailing) {
  const MockServer prometheus(500, "");
  write_file(sandbox.path("jobsum.toml"),
             "prometheus.url = '" + prometheus.url() + "'\n" + office.settings());
  const std::string token = js1::encode(*make_job().summary);
  std::string records;
  for (int task = 0; task < 5000; ++task) {
    records +=
        fmt::format(R"({{"id": {}, "array": [800000, {}], "start": 1000, "end": 29800, "comment": "{}"}})",
                    800'000 + task, task, token) +
        '\n';
  }
  sandbox.control("load", {}, records);
  mail("Ended", "Slurm Array Summary Job_id=800000_* (800000) Name=job Ended").checked();
  BOOST_TEST(contains(office.take(), "CPU utilization 5000 95.0%"));
  mail("Failed", "Slurm Array Task Job_id=800000_7 (800007) Name=job Failed").checked();
  BOOST_TEST(contains(office.take(), "Job ID: 800000_7"));
  BOOST_TEST(prometheus.requests().empty());
}

BOOST_FIXTURE_TEST_CASE(the_wait_is_bounded_in_time_and_number_and_holds_nobody_up, Mailing) {
  sandbox.configure(office.settings() + "wait = '6s'\nmax_waiting = 1");
  sandbox.control("load", {}, R"({"id": 810000, "start": 1000, "end": 2000})");
  const Instant start = current_time();
  for (int i = 0; i < 2; ++i) mail("Ended", "Slurm Job_id=810000 Name=job Ended").checked();
  BOOST_TEST(contains(office.take(), "`jobsum 810000` shows what the job used"));
  BOOST_TEST((current_time() - start < 6s));
  BOOST_TEST(contains(office.take(), "Prometheus had no samples"));
  BOOST_TEST((current_time() - start >= 6s));
}

// slurmdbd serves only 100 connections, and drops no idle one.
BOOST_FIXTURE_TEST_CASE(a_mail_that_waits_for_prometheus_holds_no_connection_to_slurmdbd, Mailing) {
  sandbox.configure(office.settings() + "wait = '1s'");
  sandbox.control("load", {}, R"({"id": 815000, "start": 1000, "end": 2000})");
  const pid_t prometheus = std::stoi(sandbox.control("pid", {"prometheus"}));
  kill(prometheus, SIGSTOP);
  BOOST_TEST(mail("Ended", "Slurm Job_id=815000 Name=job Ended").status == 0);
  BOOST_TEST(eventually([&] { return is_connected_to(sandbox.url()); }));
  BOOST_TEST(!is_connected_to(sandbox.url("slurmdbd")));
  kill(prometheus, SIGCONT);
  BOOST_TEST(contains(office.take(), "Job_id=815000"));
}

BOOST_FIXTURE_TEST_CASE(the_notice_still_goes_out_when_slurmdbd_hangs, Mailing) {
  sandbox.configure(office.settings() + "wait = '1s'");
  const pid_t slurmdbd = std::stoi(sandbox.control("pid", {"slurmdbd"}));
  kill(slurmdbd, SIGSTOP);
  const int status = mail("Ended", "Slurm Job_id=820000 Name=job Ended").status;
  const bool came = eventually([&] { return !office.empty(); });
  kill(slurmdbd, SIGCONT);
  BOOST_TEST_REQUIRE((status == 0 && came));
  BOOST_TEST(contains(office.take(), "[Subject] Slurm Job_id=820000 Name=job Ended"));
}

BOOST_FIXTURE_TEST_CASE(other_mail_passes_through_and_faults_are_told_to_slurmctld, Mailing) {
  sandbox.configure(office.settings());
  mail("Began", "Slurm Job_id=5 Name=x Ended Began", "report").checked();
  const std::string message = office.take();
  BOOST_TEST(contains(message, "[To] report [Subject] Slurm Job_id=5 Name=x Ended Began [Date]"));
  BOOST_TEST(lacks(message, "jobsum"));

  const Finished option = mail("Began", "x", "--config=other.toml");
  BOOST_TEST(option.status == 1);
  BOOST_TEST(contains(option.err, "is not a mail address"));
  sandbox.configure("[mail]\nsendmail = 'absent'");
  BOOST_TEST(contains(mail("Began", "x").err, "set mail.sendmail"));
  BOOST_TEST(office.empty());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
