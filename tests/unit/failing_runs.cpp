#include <thread>

#include "jobsum/pipeline/summarize.hpp"
#include "jobsum/prometheus/source.hpp"
#include "support/checks.hpp"
#include "support/mock_server.hpp"
#include "support/process.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {
namespace failing_runs {

using Send = MockServer::Send;

void trickle(const Send& send) {
  for (bool open = send("HTTP/1.1 200 OK\r\n\r\n"); open; open = send(" ")) std::this_thread::sleep_for(2ms);
}

struct Case {
  /// Of runs 1000 to 1199, those that fail when the server fails on each request that holds one of the words.
  Words failures(const Words& fatal_words) {
    const MockServer server([&](const std::string& request, const Send& send) {
      ++requests;
      const std::string asked =
          request.substr(0, request.find("\r\n")) + request.substr(request.find("\r\n\r\n"));
      const std::string_view selector = std::string_view(asked).substr(0, asked.find("%7D%5B"));
      if (std::ranges::any_of(fatal_words,
                              [&](const std::string& word) { return bool(contains(selector, word)); }))
        return fault(send);
      send(MockServer::reply(200, R"({"status":"success","data":{"resultType":"matrix","result":[]}})"));
    });
    const Settings all =
        parse_settings("[prometheus]\nremote_read = false\nurl = '" + server.url() + "'\n" + settings, "");
    LoneCluster site;
    prometheus::Source source(all, site);
    std::vector<Run> runs;
    for (std::uint32_t id = 1000; id < 1200; ++id) runs.push_back(make_run(id, kStart, 10min));
    std::vector<const Run*> pointers;
    std::ranges::transform(runs, std::back_inserter(pointers), [](const Run& run) { return &run; });
    Words failed;
    const std::vector<Reduction> reductions = summarize(source, pointers);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (!reductions[i].failure) continue;
      failed.push_back(std::to_string(runs[i].id));
      message = reductions[i].failure->what();
    }
    return failed;
  }

  std::string settings = "dialects = 'princeton-cgroup'\n";
  std::function<void(const Send&)> fault = [](const Send& send) {
    send(MockServer::reply(422, R"({"status":"error","error":"invalid chunk"})"));
  };
  std::atomic<int> requests = 0;
  std::string message;
};

Words ids(int first, int last, int step = 1) {
  Words words;
  for (int id = first; id <= last; id += step) words.push_back(std::to_string(id));
  return words;
}

}  // namespace failing_runs

BOOST_FIXTURE_TEST_SUITE(failing_runs, Case)

BOOST_AUTO_TEST_CASE(runs_whose_samples_the_server_cannot_read_fail_alone_however_many_and_wherever) {
  for (const Words& bad : {ids(1066, 1066), ids(1010, 1012), ids(1000, 1199, 7), ids(1000, 1198)}) {
    BOOST_TEST(failures(bad) == bad);
    BOOST_TEST(contains(message, "\"invalid chunk\"; check the server's load and its log"));
  }
}

BOOST_AUTO_TEST_CASE(a_server_that_answers_no_such_query_is_an_outage_at_once) {
  BOOST_TEST(contains(error_of([&] { failures({"jobid"}); }), "invalid chunk"));
  BOOST_TEST(requests == 2);
}

BOOST_AUTO_TEST_CASE(a_server_that_asks_for_fewer_requests_gets_no_smaller_ones) {
  fault = [](const Send& send) { send(MockServer::reply(429, "", "Retry-After: 3600\r\n")); };
  BOOST_TEST(contains(error_of([&] { failures({"1066"}); }), "HTTP 429"));
  BOOST_TEST(requests == 1);
}

BOOST_AUTO_TEST_CASE(only_the_first_request_that_meets_a_lasting_5xx_is_tried_again) {
  fault = [](const Send& send) { send(MockServer::reply(500, "")); };
  BOOST_TEST(failures({"1000"}) == Words{"1000"});
  BOOST_TEST(requests == 8 + 3 + 8 + 7);  // Failures, retries, probes, and the other halves.
}

BOOST_AUTO_TEST_CASE(a_slow_run_fails_alone_and_many_take_a_bounded_number_of_timeouts) {
  settings += "timeout = '500ms'";
  fault = trickle;
  BOOST_TEST(failures({"1066"}) == Words{"1066"});
  BOOST_TEST(contains(message, "raise prometheus.timeout"));
  BOOST_TEST(failures(ids(1000, 1009)).size() < 20U);
  requests = 0;
  BOOST_TEST(failures(ids(1000, 1199)).size() == 200U);
  BOOST_TEST(requests <= 2 * 13);
}

BOOST_AUTO_TEST_CASE(an_index_that_cannot_be_read_for_those_days_fails_no_run) {
  settings.clear();
  fault = [](const Send& send) { send(MockServer::reply(500, "", "Retry-After: 3600\r\n")); };
  BOOST_TEST(failures({"/api/v1/labels", "/api/v1/label/__name__"}).empty());
  BOOST_TEST(contains(error_of([&] { failures({"/api/v1/"}); }), "HTTP 500"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
