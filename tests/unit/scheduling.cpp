#include <fmt/format.h>

#include "jobsum/core/js1.hpp"
#include "jobsum/pipeline/markers.hpp"
#include "jobsum/pipeline/worker.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {
namespace scheduling {

constexpr Time kEnd = kStart + 600s;

/// A worker on a clock that jumps to whenever it asks to be woken.
struct Case {
  MemoryStore store;
  MemorySource source;
  Instant now = kEnd;
  std::optional<Worker> worker;

  void start(std::optional<Time> watermark = std::nullopt) {
    worker.emplace(Worker::Setup{store, source, {}, 2s, [this] { return now; }}, watermark);
  }

  void pass(Milliseconds time) {
    const Instant until = now + time;
    for (Instant next = now; next <= until; next = worker->step()) now = std::max(now, next);
    now = until;
  }

  void add_run(std::uint32_t id, int seen_until = 600) {
    store.runs.push_back(make_run(id, kStart, 600s));
    if (seen_until > 0) source.devices.emplace(id, make_cgroup("n1", 10, seen_until));
  }

  bool complete(std::size_t index) {
    const js1::Comment comment(store.runs.at(index).comment);
    return comment.kind == js1::Comment::Kind::summary && !comment.summary.partial();
  }

  /// Returns how many markers are left.
  std::size_t settle(const TemporaryFolder& folder, const std::string& node = "n1") {
    Complaints complaints;
    settle_markers(live_markers(folder / "", now), node, store, source, {}, complaints, now);
    return live_markers(folder / "", now).size();
  }
};

std::string marker_name(std::uint32_t id, Time left_at = kEnd) {
  return fmt::format("{}.{}", id, left_at.time_since_epoch().count());
}

}  // namespace scheduling

BOOST_FIXTURE_TEST_SUITE(scheduling, Case)

BOOST_AUTO_TEST_CASE(a_ring_finds_a_record_that_arrives_a_moment_after_it) {
  now -= 1min;
  start();
  pass(1min);
  worker->ring();
  pass(100ms);
  add_run(1);
  pass(100ms);
  BOOST_TEST(complete(0));
}

BOOST_AUTO_TEST_CASE(a_burst_of_rings_makes_few_readings_and_no_run_waits_a_second) {
  start();
  pass(1s);
  store.readings = 0;
  for (std::uint32_t id = 1; id <= 1000; ++id) {
    store.runs.push_back(make_run(id, whole_seconds(now) - 1s, 1s));
    worker->ring();
    pass(20ms);
    BOOST_TEST_REQUIRE(std::ssize(store.runs) - store.written < 50);
  }
  BOOST_TEST(store.readings < 60);
}

BOOST_AUTO_TEST_CASE(without_a_watermark_it_sweeps_one_day_and_with_one_as_far_back_as_that) {
  add_run(1);
  now += 25h;
  start();
  pass(5min);
  BOOST_TEST(store.written == 0);
  BOOST_TEST((worker->watermark() > now - 25h));
  start(kEnd);
  pass(1s);
  BOOST_TEST(complete(0));
}

BOOST_AUTO_TEST_CASE(a_record_that_comes_hours_late_and_a_summary_that_was_lost_are_found) {
  start();
  pass(3h);
  add_run(1);
  pass(61s);
  BOOST_TEST(complete(0));
  store.runs[0].comment.clear();
  pass(61s);
  BOOST_TEST(complete(0));
}

BOOST_AUTO_TEST_CASE(it_waits_for_samples_that_lag_by_two_minutes) {
  add_run(1, 480);
  source.ingested["n1"] = kEnd - 2min;
  start();
  pass(2min);
  BOOST_TEST(store.written == 0);
  BOOST_TEST((worker->watermark() <= kEnd));
  source.devices = {{1, make_cgroup("n1", 10, 600)}};
  pass(10s);
  BOOST_TEST(complete(0));
  BOOST_TEST(store.written == 1);
}

BOOST_AUTO_TEST_CASE(none_and_partial_summaries_get_a_few_more_tries_within_a_day) {
  add_run(1, 0);
  add_run(2, 300);
  add_run(3, 0);
  start();
  pass(11min);
  BOOST_TEST(store.runs[0].comment == "JS1:None");
  BOOST_TEST(js1::decode(store.runs[1].comment).partial());
  source.reads.clear();
  pass(5h);
  source.devices = {{1, make_cgroup("n1", 10, 600)}, {2, make_cgroup("n1", 10, 600)}};
  pass(30h);
  BOOST_TEST((complete(0) && complete(1)));
  BOOST_TEST(source.reads[3] == 7);  // at 16, 32, ... 1,024 minutes
}

BOOST_AUTO_TEST_CASE(it_catches_up_after_either_server_was_down_for_over_a_day) {
  for (bool* down : {&source.down, &store.down}) {
    store.runs.clear();
    now = kEnd;
    start();
    *down = true;
    add_run(1);
    pass(30h);
    BOOST_TEST(store.runs[0].comment == "");
    BOOST_TEST((worker->watermark() <= kEnd));
    *down = false;
    pass(15s);
    BOOST_TEST(complete(0));
  }
}

BOOST_AUTO_TEST_CASE(its_health_shows_an_outage_as_lag_or_as_an_old_success_and_a_review_as_neither) {
  add_run(1);
  source.down = true;
  start();
  pass(1h);
  BOOST_TEST(worker->health().lag.count() == 3600);
  BOOST_TEST(worker->health().tally[Outcome::failed] > 0);
  source.down = false;
  pass(1h);
  BOOST_TEST(worker->health().lag.count() == 0);
  BOOST_TEST(worker->health().tally[Outcome::stored] == 1);
  store.down = true;
  pass(1h);
  BOOST_TEST(near(to_seconds(now - worker->health().last_success), 3600, 3));
}

BOOST_AUTO_TEST_CASE(a_run_that_always_fails_is_tried_less_and_less_and_holds_up_no_other) {
  add_run(1);
  source.failures[1] = "two clusters";
  add_run(2);
  start();
  pass(1s);
  BOOST_TEST(complete(1));
  pass(48h);
  BOOST_TEST(source.reads[1] < 60);
  BOOST_TEST((worker->watermark() > kEnd + 23h));
}

BOOST_AUTO_TEST_CASE(
    a_run_that_fails_once_in_a_catch_up_of_days_is_tried_again_and_one_that_always_does_is_dropped) {
  for (const std::uint32_t id : {1, 2}) {
    add_run(id);
    source.failures[id] = "try again";
  }
  now += 72h;
  start(kEnd);
  pass(20s);
  source.failures.erase(1);
  pass(10min);
  BOOST_TEST(complete(0));
  BOOST_TEST((worker->watermark() > now - 25h));
}

BOOST_AUTO_TEST_CASE(a_run_that_takes_a_minute_to_fail_takes_little_of_the_workers_time) {
  add_run(1);
  source.failures[1] = "timed out";
  source.on_read = [&] { now += 1min; };
  start();
  pass(2h);
  BOOST_TEST(source.reads[1] <= 5);
}

BOOST_AUTO_TEST_CASE(a_requeued_jobs_marker_waits_for_its_own_run_and_not_for_the_next) {
  add_run(1);
  store.runs[0].state = State::requeued;
  Run& next = store.runs.emplace_back(make_run(1, kEnd, 0s));
  next.start = next.end = std::nullopt;
  next.nodes.clear();
  next.submit = kEnd;
  const TemporaryFolder folder;
  write_file(folder / marker_name(1), "");
  BOOST_TEST(settle(folder) == 0U);
  BOOST_TEST(complete(0));

  now += 3min;  // The next run's epilog, before slurmdbd has heard of its start.
  write_file(folder / marker_name(1, kEnd + 3min), "");
  BOOST_TEST(settle(folder) == 1U);
}

BOOST_AUTO_TEST_CASE(a_marker_stays_until_its_jobs_end_is_recorded_and_stored_and_no_other_job_is_touched) {
  const TemporaryFolder folder;
  write_file(folder / marker_name(1), "");
  BOOST_TEST(settle(folder) == 1U);
  add_run(1);
  add_run(2);
  store.runs[0].end.reset();
  BOOST_TEST(settle(folder) == 1U);
  store.runs[0].end = kEnd;
  source.down = true;
  BOOST_TEST(settle(folder) == 1U);
  source.down = false;
  BOOST_TEST(settle(folder) == 0U);
  BOOST_TEST(complete(0));
  BOOST_TEST(store.written == 1);
}

BOOST_AUTO_TEST_CASE(each_run_of_a_requeued_and_shrunk_job_is_left_to_one_node) {
  const std::array<std::pair<State, Words>, 3> lives{
      {{State::requeued, {"n3", "n1"}}, {State::resizing, {"n1", "n2"}}, {State::completed, {"n1"}}}};
  for (const auto& [state, nodes] : lives) {
    Run& run = store.runs.emplace_back(make_run(1, kEnd - 10s + Seconds(2 * store.runs.size()), 1s));
    run.state = state;
    run.nodes = nodes;
  }
  const TemporaryFolder folder;
  for (const auto& [node, its_run] : {std::pair("n1", 2), {"n2", 1}, {"n3", 0}}) {
    write_file(folder / marker_name(1), "");
    const int before = store.written;
    BOOST_TEST(settle(folder, node) == 0U);
    BOOST_TEST(store.runs.at(its_run).comment == "JS1:Short");
    BOOST_TEST(store.written == before + 1);
  }
}

BOOST_AUTO_TEST_CASE(a_marker_is_given_up_after_an_hour_and_other_files_are_left) {
  const TemporaryFolder folder;
  write_file(folder / marker_name(1), "");
  write_file(folder / "worker.log", "");
  now += 59min;
  BOOST_TEST(settle(folder) == 1U);
  now += 1min;
  BOOST_TEST(settle(folder) == 0U);
  BOOST_TEST(std::filesystem::exists(folder / "worker.log"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
