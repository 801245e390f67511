#include <thread>

#include "jobsum/prometheus/api.hpp"
#include "support/checks.hpp"
#include "support/frames.hpp"
#include "support/mock_server.hpp"
#include "support/process.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {
namespace server_faults {

using prometheus::Series;
using Send = MockServer::Send;

constexpr std::string_view kMatrix =
    R"("data":{"resultType":"matrix","result":[{"metric":{"a":"b"},"values":[[1700000000,"9"],[1700000001.5,"1e-07"],[1700000002,"NaN"],[1700000003,"+Inf"]]}]}})";

std::string success(const std::string& more = "") {
  return R"({"status":"success",)" + more + std::string(kMatrix);
}

struct Case {
  ServerSettings settings{.timeout = 5s, .remote_read = false};

  std::vector<Series> fetch(const MockServer& server) {
    if (settings.url.empty() || settings.url.find('@') == std::string::npos) settings.url = server.url();
    return prometheus::Api(settings).samples({{"__name__", "m"}}, {kStart, kStart + 1min});
  }

  /// The message, after the kind of error.
  std::string failure(const MockServer& server) {
    try {
      fetch(server);
    } catch (const prometheus::TooLarge& error) {
      return std::string("too large: ") + error.what();
    } catch (const Outage& error) {
      return std::string("outage: ") + error.what();
    }
    return "no error";
  }
};

}  // namespace server_faults

BOOST_FIXTURE_TEST_SUITE(server_faults, Case)

BOOST_AUTO_TEST_CASE(samples_outside_the_window_and_those_that_are_no_number_are_dropped) {
  const MockServer server(200, success(R"("infos":["x"],"stats":{"a":[1,{"b":null}]},)"));
  BOOST_TEST((fetch(server) == std::vector<Series>{{{{"a", "b"}}, {{kStart + 1500ms, 1e-7}}}}));
  BOOST_TEST(contains(server.requests().front(),
                      "partial_response=false&max_source_resolution=0s&deny_partial_response=1&nocache=1"));
}

BOOST_AUTO_TEST_CASE(an_answer_that_may_be_partial_is_no_answer) {
  BOOST_TEST(contains(failure(MockServer(200, success(R"("isPartial":true,)"))), "answered only in part"));
  const MockServer warning(200, success(R"("warnings":["store 3 is unreachable"],)"));
  BOOST_TEST(contains(failure(warning), "warned \"store 3 is unreachable\""));
  settings.harmless_warnings = {"store 3"};
  BOOST_TEST(fetch(warning).size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_reply_that_is_not_whole_is_an_outage_and_never_an_empty_result) {
  const std::string whole = success();
  for (const std::string& body :
       {std::string("<html>Sign in</html>"), std::string(), whole.substr(0, whole.size() - 3), whole + "x",
        std::string(R"({"status":"success"})"), std::string(100'000, '['),
        std::string(
            R"({"status":"success","data":{"resultType":"matrix","result":[{"values":[[1,2]]}]}})")}) {
    BOOST_TEST(contains(failure(MockServer(200, body)), "with something other than a whole reply"));
  }
  const MockServer cut(
      [&](const std::string&, const Send& send) { send(MockServer::reply(200, whole).substr(0, 120)); });
  BOOST_TEST(contains(failure(cut), "outage: no answer from Prometheus"));
}

BOOST_AUTO_TEST_CASE(a_servers_limit_asks_for_a_smaller_request_and_its_other_errors_do_not) {
  const auto error = [&](int status, const std::string& words) {
    return failure(MockServer(status, R"({"status":"error","error":")" + words + "\"}"));
  };
  BOOST_TEST(error(422, "query processing would load too many samples into memory").starts_with("too large"));
  BOOST_TEST(error(422, "too long query; got 20000 bytes; mustn't exceed `-search.maxQueryLen=16384` bytes")
                 .starts_with("too large"));
  BOOST_TEST(error(400, "the total query time range exceeds the maximum (err-mimir-max-total-query-length)")
                 .starts_with("too large"));
  BOOST_TEST(error(413, "").starts_with("too large"));
  BOOST_TEST(error(422, "proxy Series(): rpc error: connection refused").starts_with("outage"));
  BOOST_TEST(contains(error(401, "no org id"), "HTTP 401: \"no org id\"; check the credentials"));
}

BOOST_AUTO_TEST_CASE(it_backs_off_after_429_and_5xx_as_long_as_the_server_asks) {
  std::vector<Instant> times;
  const MockServer server([&](const std::string&, const Send& send) {
    times.push_back(current_time());
    if (times.size() == 1) send(MockServer::reply(503, ""));
    if (times.size() == 2) send(MockServer::reply(429, "", "Retry-After: 1\r\n"));
    if (times.size() == 3) send(MockServer::reply(200, success()));
  });
  BOOST_TEST(fetch(server).size() == 1U);
  BOOST_TEST_REQUIRE(server.requests().size() == 3U);
  BOOST_TEST((times[1] - times[0] >= 250ms && times[2] - times[1] >= 1s));

  const MockServer overloaded(429, "slow down", "Retry-After: 3600\r\n");
  BOOST_TEST(contains(failure(overloaded), "HTTP 429"));
  BOOST_TEST(overloaded.requests().size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_server_that_hangs_or_trickles_meets_the_deadline) {
  settings.timeout = 300ms;
  for (const std::string_view drip : {"", " "}) {
    const MockServer server([&](const std::string&, const Send& send) {
      if (!drip.empty()) send("HTTP/1.1 200 OK\r\n\r\n");
      while (send(drip)) std::this_thread::sleep_for(10ms);
    });
    BOOST_TEST(contains(failure(server), "raise prometheus.timeout"));
  }
}

BOOST_AUTO_TEST_CASE(an_answer_without_end_is_cut_off_at_the_limit) {
  settings.timeout = 5min;
  const MockServer server([](const std::string&, const Send& send) {
    const std::string spaces(1U << 16U, ' ');
    for (bool open = send("HTTP/1.1 200 OK\r\n\r\n"); open;) open = send(spaces);
  });
  BOOST_TEST(failure(server) == "too large: a reply from Prometheus is over the limit of 48 MiB");
}

BOOST_AUTO_TEST_CASE(credentials_go_to_the_configured_server_alone) {
  const TemporaryFolder folder;
  write_file(folder / "token", "t0ken\n");
  settings.bearer_token_file = folder / "token";
  settings.headers = {{"X-Scope-OrgID", "hpc"}};
  settings.header_files = {{"X-Key", folder / "token"}};
  const MockServer other(200, success());
  setenv("http_proxy", other.url().c_str(), 1);
  const MockServer server(302, "", "Location: " + other.url() + "/api/v1/query\r\n");

  BOOST_TEST(contains(failure(server), "follows no redirect"));

  unsetenv("http_proxy");
  BOOST_TEST(other.requests().empty());
  for (const char* header :
       {"Authorization: Bearer t0ken\r\n", "X-Scope-OrgID: hpc\r\n", "X-Key: t0ken\r\n"}) {
    BOOST_TEST(contains(server.requests().at(0), header));
  }
}

BOOST_AUTO_TEST_CASE(a_password_in_the_url_is_sent_and_not_shown) {
  const MockServer server(403, "");
  settings.url = "http://ana:s3cret@" + server.url().substr(7);
  BOOST_TEST(lacks(failure(server), "s3cret"));
  BOOST_TEST(contains(server.requests().at(0), "Authorization: Basic YW5hOnMzY3JldA=="));
}

BOOST_AUTO_TEST_CASE(a_proxys_password_is_not_shown_when_libcurl_cannot_read_the_proxy) {
  const MockServer server(200, success());
  for (const char* proxy :
       {"htp://ana:s3cret@127.0.0.1:1", "http://ana:s3cret@127.0.0.1:port", "ana:s3cret@@["}) {
    settings.proxy = proxy;
    BOOST_TEST(contains(failure(server), "and prometheus.proxy"));
    BOOST_TEST(lacks(failure(server), "s3cret"));
  }
}

BOOST_AUTO_TEST_CASE(a_stream_that_a_proxy_ended_cleanly_when_the_server_died_is_no_answer) {
  settings.remote_read = true;
  settings.timeout = 1s;
  const MockServer proxy([&](const std::string& request, const Send& send) {
    send(request.starts_with("POST /api/v1/read") ? streamed("") : MockServer::reply(502, ""));
  });
  BOOST_TEST(contains(failure(proxy), "HTTP 502"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
