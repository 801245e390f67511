#include <fmt/format.h>

#include "jobsum/core/text.hpp"
#include "support/history.hpp"

namespace jobsum::test {
namespace servers {

struct Case {
  Sandbox& sandbox = Sandbox::shared();

  void point_at(const std::string& url, const std::string& more = "") const {
    write_file(sandbox.path("jobsum.toml"), fmt::format("[prometheus]\nurl = \"{}\"\n{}\n", url, more));
  }

  /// How many requests for samples a backfill makes.
  [[nodiscard]] long requests_of_backfill() const {
    const Finished done = sandbox.jobsum({"backfill", "--debug", "--dry-run"});
    return std::ranges::count_if(split(done.err, "\n"), [](std::string_view line) {
      return line.starts_with("jobsum: debug: asking");
    });
  }

  /// TLS from a private CA, a client certificate, a password and a tenant, under a prefix.
  void start_nginx() const {
    run({"sh", "-ec", R"(cd "$0"
        key() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name -keyout $name.key -out $name.pem "$@"; }
        key ca
        key server -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1
        key client -CA ca.pem -CAkey ca.key
        key other_ca; mkdir system; cp ca.pem system/ca-certificates.crt; cp ca.pem system/; openssl rehash system 2>/dev/null
        openssl pkey -in client.key -aes128 -passout pass:s3cret -out locked.key
        echo 'jobsum:{PLAIN}s3cret' >users; echo s3cret >password; echo wr0ng >other)",
         sandbox.path("")})
        .checked();
    write_file(sandbox.path("nginx.conf"),
               fmt::format(R"(daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
          access_log access.log; client_body_temp_path run; proxy_temp_path run; fastcgi_temp_path run; uwsgi_temp_path run; scgi_temp_path run;
          server {{
            listen {} ssl; ssl_certificate server.pem; ssl_certificate_key server.key;
            ssl_client_certificate ca.pem; ssl_verify_client on; auth_basic metrics; auth_basic_user_file users;
            if ($http_x_scope_orgid != hpc) {{ return 403; }}
            location /metrics/ {{ proxy_pass {}/; proxy_http_version 1.1; }}
          }}
        }})",
                           sandbox.url("nginx").substr(7), sandbox.url()));
    sandbox.control("start", {"nginx"});
  }
};

boost::test_tools::assertion_result may_mount(boost::unit_test::test_unit_id /*unit*/) {
  return run({"unshare", "-m", "true"}).status == 0;
}

}  // namespace servers

BOOST_FIXTURE_TEST_SUITE(servers, Case)

BOOST_AUTO_TEST_CASE(a_history_is_right_at_other_scrape_intervals_with_no_setting) {
  for (const std::string interval : {"15", "60"}) {
    const History history(sandbox, {"--runs=600", "--interval", interval, "--seed", interval, "--first-id",
                                    interval + "00000"});
    history.backfill();
    BOOST_TEST(history.is_stored());
    BOOST_TEST_MESSAGE("at " << interval << " s, CPU time of brief runs is off by "
                             << history.cpu_error_of_brief_runs());
    BOOST_TEST(history.cpu_error_of_brief_runs() < 0.02);
  }
}

BOOST_AUTO_TEST_CASE(a_history_is_right_on_victoria_metrics_even_under_tight_limits) {
  sandbox.control("start", {"victoria-metrics"});
  const History history(sandbox, {"--runs=2000", "--seed=2", "--server=victoria-metrics"});
  point_at(sandbox.url("victoria-metrics"));
  const long usual = requests_of_backfill();
  history.backfill();
  BOOST_TEST(history.is_stored());

  history.erase_comments();
  sandbox.restart("victoria-metrics", {"-search.maxQueryLen=600", "-search.maxUniqueTimeseries=200",
                                       "-search.maxSamplesPerQuery=5000"});
  BOOST_TEST(requests_of_backfill() > 2 * usual);
  history.backfill();
  BOOST_TEST(history.is_stored());
}

BOOST_AUTO_TEST_CASE(a_history_is_right_through_nginx_with_tls_and_a_password) {
  const History history(sandbox, {"--runs=2000", "--seed=3", "--first-id=300000"});
  start_nginx();
  const std::string url = "https" + sandbox.url("nginx").substr(4) + "/metrics/";
  const Words settings{"ca_file = 'ca.pem'", "cert_file = 'client.pem'\nkey_file = 'client.key'",
                       "headers = { X-Scope-OrgID = 'hpc' }",
                       "username = 'jobsum'\npassword_file = 'password'"};
  const Words faults{"set prometheus.ca_file", "No required SSL certificate", "HTTP 403", "HTTP 401"};
  std::string lines;
  for (std::size_t i = 0; i < settings.size(); lines += settings[i++] + "\n") {
    point_at(url, lines + (i == 3 ? "username = 'jobsum'\npassword_file = 'other'" : ""));
    const Finished refused = sandbox.jobsum({"backfill", "--dry-run", "--debug"});
    BOOST_TEST(refused.status == 1);
    BOOST_TEST(contains(refused.err, faults[i]));
    BOOST_TEST(lacks(refused.err, "wr0ng"));
  }
  point_at(url, lines);
  history.backfill();
  BOOST_TEST(history.is_stored());
  // Though another cluster has the same ids, the samples come by remote read alone.
  const auto bytes_sent = [&](const std::string& path) {
    return std::stol(run({"awk", "-vpath=/metrics/api/v1/" + path,
                          "$7 == path { sum += $10 } END { print sum + 0 }", sandbox.path("access.log")})
                         .checked());
  };
  BOOST_TEST(bytes_sent("read") > 100 * bytes_sent("query"));
}

BOOST_AUTO_TEST_CASE(
    a_key_with_a_passphrase_is_refused_without_asking_on_the_terminal,
    *boost::unit_test::depends_on("servers/a_history_is_right_through_nginx_with_tls_and_a_password")) {
  point_at("https" + sandbox.url("nginx").substr(4),
           "ca_file = 'ca.pem'\ncert_file = 'client.pem'\nkey_file = 'locked.key'");
  const std::string said =
      run(sandbox.inside({"timeout", "30", "script", "-qc", jobsum_program() + " doctor", "/dev/null"})).out;
  BOOST_TEST(contains(said, "must have no passphrase"));
  BOOST_TEST(lacks(said, "Enter PEM"));
}

BOOST_AUTO_TEST_CASE(
    with_a_ca_file_the_systems_cas_do_not_count,
    *boost::unit_test::depends_on("servers/a_history_is_right_through_nginx_with_tls_and_a_password") *
        boost::unit_test::precondition(may_mount)) {
  const auto doctor = [&](const std::string& setting) {
    point_at("https" + sandbox.url("nginx").substr(4), setting);
    return run(sandbox.inside({"unshare", "-m", "sh", "-ec",
                               R"(mount --bind "$0" /etc/ssl/certs; "$1" doctor)", sandbox.path("system"),
                               jobsum_program()}))
        .out;
  };
  BOOST_TEST(contains(doctor(""), "No required SSL certificate"));
  BOOST_TEST(contains(doctor("ca_file = 'other_ca.pem'"), "set prometheus.ca_file"));
}

BOOST_AUTO_TEST_CASE(requests_are_split_by_runs_hosts_and_time_until_prometheus_takes_them) {
  const History history(sandbox, {"--runs=200", "--seed=4", "--first-id=400000"});
  sandbox.restart("prometheus", {"--query.max-samples=300"});
  sandbox.configure("remote_read = false");
  history.backfill();
  BOOST_TEST(history.is_stored());
  sandbox.restart("prometheus", {});
}

BOOST_AUTO_TEST_CASE(dialects_that_a_site_lacks_cost_no_request) {
  const History history(sandbox, {"--runs=2000", "--seed=5", "--first-id=500000"});
  const std::string asked = sandbox.jobsum({"backfill", "--debug", "--dry-run"}).err;
  for (const char* other : {"ceems", "DCGM", "vram", "slurm_job", "job_(", "jobId"})
    BOOST_TEST(lacks(asked, other));
  BOOST_TEST(requests_of_backfill() < 30);
}

BOOST_AUTO_TEST_CASE(a_long_wide_job_takes_little_memory_by_either_transport) {
  const History history(sandbox, {"--wide=64,4,2", "--first-id=600000"});
  for (const char* transport : {"remote_read = true", "remote_read = false"}) {
    sandbox.configure(transport);
    history.erase_comments();
    const Finished done = sandbox.jobsum({"backfill"});
    BOOST_TEST(contains(done.out, "1 run: 1 stored"));
    BOOST_TEST_MESSAGE(transport << ": " << done.peak_kib << " KiB");
    BOOST_TEST(done.peak_kib < 200'000);
    BOOST_TEST(history.is_stored());
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
