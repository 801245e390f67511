// Each limit of docs/configuration.md on what is read, at its value and one past it.
#include <protozero/pbf_reader.hpp>
#include <snappy.h>

#include "jobsum/pipeline/summarize.hpp"
#include "jobsum/prometheus/replies.hpp"
#include "jobsum/prometheus/source.hpp"
#include "support/checks.hpp"
#include "support/frames.hpp"
#include "support/mock_server.hpp"
#include "support/process.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {
namespace stated_limits {

std::string repeated(const std::string& item, std::size_t count) {
  std::string text = item;
  while (text.size() < item.size() * count) text += text;
  text.resize(item.size() * count);
  return text;
}

std::string json_of(const std::string& series) {
  return R"({"status":"success","data":{"resultType":"matrix","result":[)" + series + "]}}";
}

/// The message, if it is of the error that has a request split.
std::string too_large(const std::function<void()>& parse) try {
  parse();
  return "no error";
} catch (const prometheus::TooLarge& error) {
  return error.what();
}

std::string json_refusal(const std::string& body) {
  return too_large([&] { BOOST_TEST(prometheus::parse_json_reply(body).success); });
}

std::string stream_refusal(const std::string& body) {
  return too_large([&] { BOOST_TEST(prometheus::parse_remote_read_reply(body).has_value()); });
}

/// Answers a remote read from that many samples of job 1's memory, one each millisecond after kStart.
std::string read_memory(std::string_view packed, long samples) {
  std::string request;
  snappy::Uncompress(packed.data(), packed.size(), &request);
  const long start = Instant(kStart).time_since_epoch().count();
  std::string reply;
  protozero::pbf_reader queries(request);
  for (long index = 0; queries.next(1); ++index) {
    const std::string text = queries.get_string();
    protozero::pbf_reader query(text);
    const long first = std::max<long>(start + 1, query.next(1) ? query.get_int64() : 0);
    const long last = std::min<long>(start + samples, query.next(2) ? query.get_int64() : 0);
    if (text.find("cgroup_memory_rss_bytes") == std::string::npos || last < first) continue;
    reply += frame_of({{"__name__", "cgroup_memory_rss_bytes"}, {"instance", "n1:9306"}, {"jobid", "1"}},
                      first, last - first + 1, index);
  }
  return reply;
}

/// Of a run that has so many samples on its node, and of one beside it that has none.
std::vector<Reduction> reduce_with(long samples) {
  const MockServer server([&](const std::string& request, const MockServer::Send& send) {
    send(request.starts_with("POST /api/v1/read")
             ? streamed(read_memory(request.substr(request.find("\r\n\r\n") + 4), samples))
             : MockServer::reply(200, json_of("")));
  });
  const Settings settings =
      parse_settings("[prometheus]\ndialects = 'princeton-cgroup'\nurl = '" + server.url() + "'", "");
  LoneCluster site;
  prometheus::Source source(settings, site);
  const Run large = make_run(1, kStart, 2h);
  const Run other = make_run(2, kStart - 1h, 10min);
  return summarize(source, std::array{&large, &other});
}

}  // namespace stated_limits

BOOST_AUTO_TEST_SUITE(stated_limits)

BOOST_AUTO_TEST_CASE(a_reply_may_hold_two_million_samples_in_all_its_series) {
  const std::string half = R"({"values":[)" + repeated(R"([1,"1"],)", 999'999) + R"([1,"1"]]})";
  BOOST_TEST(json_refusal(json_of(half + "," + half)) == "no error");
  BOOST_TEST(
      contains(json_refusal(json_of(half + "," + half + R"(,{"values":[[1,"1"]]})")), "too many samples"));

  const std::string full = repeated(frame_of({}, 1, 1'000'000), 2);
  BOOST_TEST(stream_refusal(full) == "no error");
  BOOST_TEST(contains(stream_refusal(full + frame_of({}, 1, 1)), "too many samples"));
}

BOOST_AUTO_TEST_CASE(a_reply_may_hold_half_a_million_labels_and_a_series_counts_as_one) {
  // In JSON the status and the type of the result count too.
  const std::string series = repeated(R"({"metric":{"a":"1","b":"1","c":"1"}},)", 124'999);
  BOOST_TEST(json_refusal(json_of(series + "{},{}")) == "no error");
  BOOST_TEST(contains(json_refusal(json_of(series + "{},{},{}")), "too many series"));

  const std::string full = repeated(frame_of({{"a", "1"}, {"b", "1"}, {"c", "1"}}, 1, 0), 125'000);
  BOOST_TEST(stream_refusal(full) == "no error");
  BOOST_TEST(contains(stream_refusal(full + frame_of({}, 1, 1)), "too many series"));
}

BOOST_AUTO_TEST_CASE(a_node_may_have_seven_million_samples_in_a_run_and_with_more_that_run_alone_fails) {
  BOOST_TEST(!reduce_with(7'000'000).at(0).failure.has_value());
  const std::vector<Reduction> reductions = reduce_with(7'000'001);
  BOOST_TEST(contains(reductions.at(0).failure.value().what(), "more than the limit of 7000000 samples"));
  BOOST_TEST(!reductions.at(1).failure.has_value());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
