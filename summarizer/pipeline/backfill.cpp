#include "jobsum/pipeline/backfill.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "bounded_queue.hpp"
#include "jobsum/pipeline/slices.hpp"

namespace jobsum {
namespace {

constexpr std::size_t kRunsPerBatch = 400;
/// Wide jobs make smaller batches, since a batch's figures for every node are held at once.
constexpr std::size_t kNodesPerBatch = 5000;
constexpr std::size_t kQueuedBatches = 2;

template <typename Item>
struct Batch {
  std::vector<Item> items;
  double share_done = 0;
};

class Backfill {
 public:
  Backfill(const BackfillPlan& plan, SampleSource& source, const BackfillHooks& hooks)
      : plan_(plan), source_(source), hooks_(hooks) {}

  void run() {
    {
      std::vector<std::jthread> threads;
      threads.emplace_back([this] {
        guard(&Backfill::read);
        to_judge_.close();
      });
      for (int i = 0; i < plan_.writers; ++i) threads.emplace_back([this] { guard(&Backfill::write); });
      guard(&Backfill::summarize);
      to_judge_.close();
      to_write_.close();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  [[nodiscard]] bool stopping() const { return hooks_.stop || failed_; }

  void guard(void (Backfill::*stage)()) {
    try {
      (this->*stage)();
    } catch (...) {
      note_failure(std::current_exception());
      to_judge_.close();
      if (stage == &Backfill::write) to_write_.close();
    }
  }

  void note_failure(const std::exception_ptr& failure) {
    if (!failed_.exchange(true)) failure_ = failure;
  }

  void read() {
    const auto store = hooks_.open_store();
    if (plan_.jobs.empty()) {
      for (Slices slices(plan_.window); !slices.done() && !stopping();) {
        std::vector<Run> runs = store->ended_in(slices.next());
        slices.advance(runs.size());
        queue(std::move(runs));
      }
    } else {
      std::vector<Run> runs = store->find(plan_.jobs);
      std::erase_if(runs, [&](const Run& run) { return !run.end || !plan_.window.contains(*run.end); });
      queue(std::move(runs));
    }
    send();
  }

  void queue(std::vector<Run> runs) {
    const auto most_runs = static_cast<std::size_t>(
        std::clamp<double>(plan_.rate_limit.value_or(kRunsPerBatch), 1, kRunsPerBatch));
    std::ranges::stable_sort(runs, {}, &Run::end);
    for (Run& run : runs) {
      // Progress counts from the first run, since the time before it takes next to none.
      if (!first_end_) first_end_ = run.end;
      filling_.share_done =
          to_seconds(*run.end - *first_end_) / to_seconds(plan_.window.until - *first_end_ + 1s);
      nodes_filled_ += run.nodes.size();
      filling_.items.push_back(std::move(run));
      if (filling_.items.size() >= most_runs || nodes_filled_ >= kNodesPerBatch) send();
    }
  }

  void send() {
    if (plan_.rate_limit) {
      while (std::chrono::steady_clock::now() < next_allowed_ && !stopping())
        std::this_thread::sleep_for(20ms);
      const std::chrono::duration<double> earned(static_cast<double>(filling_.items.size()) /
                                                 *plan_.rate_limit);
      next_allowed_ = std::chrono::steady_clock::now() + std::chrono::ceil<Milliseconds>(earned);
    }
    if (!filling_.items.empty()) to_judge_.push(std::exchange(filling_, {}));
    nodes_filled_ = 0;
  }

  void summarize() {
    for (auto batch = to_judge_.pop(); batch && !stopping(); batch = to_judge_.pop()) {
      std::vector<Verdict> verdicts = judge(std::move(batch->items), source_, plan_.policy, current_time());
      note_outage(verdicts);
      to_write_.push({std::move(verdicts), batch->share_done});
    }
  }

  void write() {
    const auto store = hooks_.open_store();
    while (auto batch = to_write_.pop()) {
      // Each further try could wait as long again. After Prometheus's outage, the finished work is still
      // written.
      if (store_failed_) continue;
      if (!plan_.dry_run && !carry_out(batch->items, *store)) store_failed_ = true;
      note_outage(batch->items);
      const std::lock_guard lock(reporting_);
      share_done_ = std::max(share_done_, batch->share_done);
      hooks_.on_batch(batch->items, share_done_);
    }
  }

  void note_outage(std::span<const Verdict> verdicts) {
    const auto first = std::ranges::find(verdicts, true, &Verdict::outage);
    if (first != verdicts.end()) note_failure(std::make_exception_ptr(Outage(first->problem)));
  }

  const BackfillPlan& plan_;
  SampleSource& source_;
  const BackfillHooks& hooks_;
  BoundedQueue<Batch<Run>> to_judge_{kQueuedBatches};
  BoundedQueue<Batch<Verdict>> to_write_{kQueuedBatches};
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  // The reader's.
  Batch<Run> filling_;
  std::size_t nodes_filled_ = 0;
  std::optional<Time> first_end_;
  std::chrono::steady_clock::time_point next_allowed_;

  // The writers'.
  std::atomic<bool> store_failed_ = false;
  std::mutex reporting_;
  double share_done_ = 0;
};

}  // namespace

void backfill(const BackfillPlan& plan, SampleSource& source, const BackfillHooks& hooks) {
  Backfill(plan, source, hooks).run();
}

}  // namespace jobsum
