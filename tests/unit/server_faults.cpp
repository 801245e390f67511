#include <thread>

#include "jobsum/pipeline/summarize.hpp"
#include "jobsum/prometheus/source.hpp"
#include "support/checks.hpp"
#include "support/mock_server.hpp"
#include "support/process.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {
namespace server_faults {

using prometheus::Series;
using Send = MockServer::Send;

constexpr std::string_view kMatrix =
    R"("data":{"resultType":"matrix","result":[{"metric":{"a":"b"},"values":[[1700000000,"9"],[1700000001.5,"1e-07"],[1700000002,"NaN"],[1700000003,"+Inf"]]}]}})";

constexpr const char* kStreamed =
    "Content-Type: application/x-streamed-protobuf; proto=prometheus.ChunkedReadResponse\r\n";

std::string success(const std::string& more = "") {
  return R"({"status":"success",)" + more + std::string(kMatrix);
}

class LoneCluster final : public Site {
 public:
  const std::vector<std::string>& clusters() override { return none_; }
  const std::vector<std::string>& aliases(const std::string& /*node*/) override { return none_; }
  bool has_node(const std::string& /*name*/) override { return false; }

 private:
  std::vector<std::string> none_;
};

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

  /// Runs 1000 to 1199, from a server that fails on each request that holds those words.
  std::vector<Reduction> reduce_200_runs(const std::string& fatal_words) {
    const MockServer server([&](const std::string& request, const Send& send) {
      ++requests;
      send(
          request.find(fatal_words, request.find("query=")) != std::string::npos
              ? MockServer::reply(422, R"({"status":"error","error":"invalid chunk"})")
              : MockServer::reply(200, R"({"status":"success","data":{"resultType":"matrix","result":[]}})"));
    });
    const Settings all = parse_settings(
        "[prometheus]\nremote_read = false\ndialects = 'princeton-cgroup'\nurl = '" + server.url() + "'", "");
    LoneCluster site;
    prometheus::Source source(all, site);
    std::vector<Run> runs;
    for (std::uint32_t id = 1000; id < 1200; ++id) runs.push_back(make_run(id, kStart, 10min));
    std::vector<const Run*> pointers;
    std::ranges::transform(runs, std::back_inserter(pointers), [](const Run& run) { return &run; });
    return summarize(source, pointers);
  }

  std::atomic<int> requests = 0;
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

BOOST_AUTO_TEST_CASE(json_takes_over_where_remote_read_is_absent_or_ends_in_an_error) {
  settings.remote_read = true;

  for (const std::string& refusal : {MockServer::reply(404, ""), MockServer::reply(200, ""),
                                     MockServer::reply(200, "context canceled\n", kStreamed)}) {
    const MockServer server([&](const std::string& request, const Send& send) {
      send(request.starts_with("POST /api/v1/read") ? refusal : MockServer::reply(200, success()));
    });
    settings.url = server.url();
    prometheus::Api api(settings);
    for (int i = 0; i < 2; ++i)
      BOOST_TEST(api.samples({{"__name__", "m"}}, {kStart, kStart + 1min}).size() == 1U);
    BOOST_TEST(server.requests().size() == 3U);
  }
}

BOOST_AUTO_TEST_CASE(a_stream_that_a_proxy_ended_cleanly_when_the_server_died_is_no_answer) {
  settings.remote_read = true;
  settings.timeout = 1s;
  const MockServer proxy([&](const std::string& request, const Send& send) {
    send(request.starts_with("POST /api/v1/read") ? MockServer::reply(200, "", kStreamed)
                                                  : MockServer::reply(502, ""));
  });
  BOOST_TEST(contains(failure(proxy), "HTTP 502"));
}

BOOST_AUTO_TEST_CASE(a_run_whose_samples_the_server_cannot_read_fails_alone) {
  const std::vector<Reduction> reductions = reduce_200_runs("1066");
  BOOST_TEST(contains(reductions.at(66).failure.value().what(), "invalid chunk"));
  BOOST_TEST(
      std::ranges::count_if(reductions, [](const Reduction& each) { return each.failure.has_value(); }) == 1);
}

BOOST_AUTO_TEST_CASE(a_server_that_can_read_no_runs_samples_is_an_outage_after_a_few_requests) {
  BOOST_TEST(contains(error_of([&] { reduce_200_runs("jobid"); }), "invalid chunk"));
  BOOST_TEST(requests < 30);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
