#include <deque>

#include "jobsum/prometheus/api.hpp"
#include "support/checks.hpp"
#include "support/frames.hpp"
#include "support/mock_server.hpp"
#include "support/process.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {
namespace streams {

std::string frame(const std::string& instance, int query = 0) {
  return frame_of({{"instance", instance}}, Instant(kStart + 1s).time_since_epoch().count(), 1, query);
}

/// Its queries always find the one instance "json".
struct Case {
  std::deque<std::string> reads;
  MockServer server{[this](const std::string& request, const MockServer::Send& send) {
    if (!request.starts_with("POST /api/v1/read")) {
      send(MockServer::reply(
          200,
          R"({"status":"success","data":{"resultType":"matrix","result":[{"metric":{"instance":"json"},"values":[[1700000001,"0"]]}]}})"));
    } else if (!reads.empty()) {
      const std::string reply = std::move(reads.front());
      reads.pop_front();
      send(reply);
    }
  }};
  prometheus::Api api{{.url = server.url(), .timeout = 5s}};

  Words instances_after(std::deque<std::string> replies) {
    reads = std::move(replies);
    Words instances;
    for (const auto& series : api.samples({{"__name__", "m"}}, {kStart, kStart + 1min}))
      instances.emplace_back(series.label("instance"));
    BOOST_TEST(reads.empty());
    return instances;
  }

  const std::string both = frame("a") + frame("b");
  const std::string end = frame("mark", 1);
};

}  // namespace streams

BOOST_FIXTURE_TEST_SUITE(streams, Case)

BOOST_AUTO_TEST_CASE(only_the_first_request_is_made_twice_to_learn_an_end_mark) {
  BOOST_TEST(instances_after({streamed(both), streamed(both + end)}) == (Words{"a", "b"}));
  BOOST_TEST(instances_after({streamed(frame("c") + end)}) == Words{"c"});
  BOOST_TEST(instances_after({streamed(end)}).empty());
  BOOST_TEST(server.requests().size() == 4U);
}

BOOST_AUTO_TEST_CASE(a_stream_that_ends_cleanly_too_soon_is_no_answer_though_the_server_answers_again) {
  BOOST_TEST(instances_after({streamed(frame("a")), streamed(both + end)}) == (Words{"a", "b"}));
  BOOST_TEST(instances_after({streamed("")}) == Words{"json"});
  BOOST_TEST(instances_after({streamed(frame("a")), streamed(end + frame("a"))}) == Words{"json"});
}

BOOST_AUTO_TEST_CASE(json_takes_over_where_remote_read_is_absent_or_fails) {
  for (const std::string& refusal : {MockServer::reply(404, ""), MockServer::reply(200, ""), std::string(),
                                     streamed(both + "context canceled\n")}) {
    Case fresh;
    BOOST_TEST(fresh.instances_after({refusal}) == Words{"json"});
    const std::size_t before = fresh.server.requests().size();
    BOOST_TEST(fresh.instances_after({}) == Words{"json"});
    BOOST_TEST(fresh.server.requests().size() == before + 1);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
