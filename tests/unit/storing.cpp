#include "jobsum/core/js1.hpp"
#include "jobsum/pipeline/verdict.hpp"
#include "support/stand_ins.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {
namespace storing {

struct Case {
  MemoryStore store;
  MemorySource source;
  Policy policy;
  Instant now = kStart + 24h;

  Case() { store.runs = {make_run(1, kStart, 600s)}; }

  std::string& comment() { return store.runs.front().comment; }
  void seen_until(int second) { source.devices = {{1, make_cgroup("n1", 10, second)}}; }
  double coverage() { return js1::decode(comment()).coverage.value(); }

  Outcome outcome() {
    std::vector<Verdict> verdicts = judge(store.runs, source, policy, now);
    carry_out(verdicts, store);
    return verdicts.front().outcome;
  }
};

std::string by_jobstats() {
  return token_of(
      R"({"nodes":{"n1":{"cpus":4,"total_memory":9,"used_memory":1,"total_time":1}},"gpus":0,"total_time":600})");
}

}  // namespace storing

BOOST_FIXTURE_TEST_SUITE(storing, Case)

BOOST_AUTO_TEST_CASE(a_run_under_two_intervals_is_short_without_asking_the_server) {
  store.runs[0].end = kStart + 59s;
  source.down = true;
  BOOST_TEST((outcome() == Outcome::short_run));
  BOOST_TEST(comment() == "JS1:Short");
}

BOOST_AUTO_TEST_CASE(a_run_that_never_started_gets_nothing) {
  store.runs[0].start.reset();
  BOOST_TEST((outcome() == Outcome::never_ran));
  BOOST_TEST(store.written == 0);
}

BOOST_AUTO_TEST_CASE(an_error_stores_nothing) {
  seen_until(600);
  source.failures[1] = "two clusters";
  BOOST_TEST((outcome() == Outcome::failed));
  source.down = true;
  BOOST_TEST((outcome() == Outcome::failed));
  BOOST_TEST(store.written == 0);
}

BOOST_AUTO_TEST_CASE(none_waits_ten_minutes_is_written_once_and_gives_way_to_a_summary) {
  now = kStart + 600s + 9min;
  source.ingested["n1"] = now;
  BOOST_TEST((outcome() == Outcome::waiting));
  now += 1min;
  BOOST_TEST((outcome() == Outcome::no_data));
  BOOST_TEST((outcome() == Outcome::no_data));
  BOOST_TEST(comment() == "JS1:None");
  BOOST_TEST(store.written == 1);
  seen_until(600);
  BOOST_TEST((outcome() == Outcome::stored));
}

BOOST_AUTO_TEST_CASE(a_summary_is_replaced_only_by_one_that_covers_more) {
  seen_until(300);
  BOOST_TEST((outcome() == Outcome::stored));
  const std::string half = comment();
  policy.force = true;
  for (const int until : {300, 200, 0}) {
    seen_until(until);
    BOOST_TEST((outcome() == Outcome::already_stored));
  }
  policy.scrape_interval = 1h;
  BOOST_TEST((outcome() == Outcome::already_stored));
  BOOST_TEST(comment() == half);
  policy = {};
  seen_until(600);
  BOOST_TEST((outcome() == Outcome::stored));
  BOOST_TEST(coverage() == 1);
}

BOOST_AUTO_TEST_CASE(a_summary_that_a_lesser_value_overtook_counts_as_failed_and_not_as_stored) {
  seen_until(300);
  std::ignore = outcome();
  const std::string half = comment();
  seen_until(600);
  for (const auto& [first, expected] : {std::pair(half, Outcome::failed),
                                        {"JS1:None", Outcome::failed},
                                        {by_jobstats(), Outcome::already_stored},
                                        {"ours", Outcome::foreign}}) {
    comment().clear();
    std::vector<Verdict> verdicts = judge(store.runs, source, policy, now);
    comment() = first;
    carry_out(verdicts, store);
    BOOST_TEST((verdicts.front().outcome == expected), first);
    BOOST_TEST(comment() == first);
  }
}

BOOST_AUTO_TEST_CASE(a_summary_by_jobstats_counts_as_complete) {
  comment() = by_jobstats();
  seen_until(600);
  BOOST_TEST((outcome() == Outcome::already_stored));
  policy.force = true;
  seen_until(500);
  BOOST_TEST((outcome() == Outcome::already_stored));
  seen_until(600);
  BOOST_TEST((outcome() == Outcome::stored));
}

BOOST_AUTO_TEST_CASE(a_summary_by_a_later_release_is_left_even_by_force) {
  comment() = token_of(R"({"nodes":{"n1":{}},"jobsum":{"version":2}})");
  policy.force = true;
  seen_until(600);
  BOOST_TEST((outcome() == Outcome::already_stored));
}

BOOST_AUTO_TEST_CASE(someone_elses_comment_stays_unless_the_site_opts_in_and_is_then_kept_inside) {
  comment() = R"({"arrayTaskId":1})";
  policy.force = true;
  seen_until(300);
  BOOST_TEST((outcome() == Outcome::foreign));
  policy.replace_foreign_comments = true;
  source.devices.clear();
  BOOST_TEST((outcome() == Outcome::foreign));
  BOOST_TEST(store.written == 0);
  for (const int until : {300, 600}) {
    seen_until(until);
    BOOST_TEST((outcome() == Outcome::stored));
    BOOST_TEST(js1::decode(comment()).replaced_comment == R"({"arrayTaskId":1})");
  }
}

BOOST_AUTO_TEST_CASE(a_damaged_token_is_replaced_only_by_force_and_is_kept_inside) {
  comment() = by_jobstats() + " checked by ops";
  const std::string before = comment();
  seen_until(600);
  BOOST_TEST((outcome() == Outcome::foreign));
  policy.force = true;
  BOOST_TEST((outcome() == Outcome::stored));
  BOOST_TEST(js1::decode(comment()).replaced_comment == before);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
