#include <mutex>
#include <thread>

#include "jobsum/pipeline/backfill.hpp"
#include "support/checks.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {
namespace backfill_threads {

/// One thread's connection to a store that all share.
class Connection final : public JobStore {
 public:
  Connection(MemoryStore& store, std::mutex& mutex) : store_(store), mutex_(mutex) {}

  std::vector<Run> ended_in(const Window& window) override {
    const std::lock_guard lock(mutex_);
    return store_.ended_in(window);
  }
  std::vector<Run> find(std::span<const JobId> ids) override {
    const std::lock_guard lock(mutex_);
    return store_.find(ids);
  }
  void write(std::span<Write> writes) override {
    const std::lock_guard lock(mutex_);
    store_.write(writes);
  }

 private:
  MemoryStore& store_;
  std::mutex& mutex_;
};

struct Case {
  static constexpr int kRuns = 4000;

  Case() {
    for (std::uint32_t id = 1; id <= kRuns; ++id) {
      store.runs.push_back(make_run(id, kStart, 10min + Seconds(id)));
      if (id % 10 == 0) source.devices.emplace(id, make_cgroup("n1", 10, 600));
    }
  }

  /// `after_batch` runs with the store locked.
  void run(const std::function<void()>& after_batch) {
    const auto on_batch = [&](std::span<const Verdict> verdicts, double /*share_done*/) {
      tally.add(verdicts);
      const std::lock_guard lock(mutex);
      after_batch();
    };
    jobsum::backfill({.window = {kStart, kStart + 2h}, .writers = writers}, source,
                     {[&] { return std::make_unique<Connection>(store, mutex); }, on_batch, stop});
  }

  int writers = 3;
  MemoryStore store;
  std::mutex mutex;
  MemorySource source;
  std::atomic<bool> stop = false;
  Tally tally;
};

}  // namespace backfill_threads

BOOST_FIXTURE_TEST_SUITE(backfill_threads, Case)

BOOST_AUTO_TEST_CASE(each_run_is_written_and_counted_once) {
  run([] {});
  BOOST_TEST(store.written == kRuns);
  BOOST_TEST(tally[Outcome::stored] == kRuns / 10);
  BOOST_TEST(tally.total() == kRuns);
}

BOOST_AUTO_TEST_CASE(after_a_stop_all_that_was_written_is_counted) {
  run([&] { stop = true; });
  BOOST_TEST(store.written < kRuns);
  BOOST_TEST(tally.total() == store.written);
}

BOOST_AUTO_TEST_CASE(an_outage_in_one_thread_ends_them_all) {
  BOOST_TEST(error_of([&] { run([&] { store.down = true; }); }) == "the store is down");
  BOOST_TEST(tally.total() - tally[Outcome::failed] == store.written);
}

BOOST_AUTO_TEST_CASE(no_writer_tries_the_store_again_after_an_outage) {
  int batches = 0;
  const auto fail_slowly = [&] {
    if (++batches > 1) return;
    store.down = true;
    std::this_thread::sleep_for(500ms);  // The queue fills meanwhile.
  };
  writers = 1;
  BOOST_TEST(error_of([&] { run(fail_slowly); }) == "the store is down");
  BOOST_TEST(batches <= 2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
