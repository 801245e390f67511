#include "jobsum/pipeline/summarize.hpp"

#include <set>

#include "jobsum/core/js1.hpp"
#include "run_reducer.hpp"

namespace jobsum {
namespace {

/// A target that has been silent for this long is taken to be gone, not late.
constexpr auto kLongestLag = 10min;
/// The scrape after the run's end may be this far off.
constexpr auto kLongestInterval = 5min;

class Reducers final : public SampleSink {
 public:
  Reducers(SampleSource& source, std::span<const Run* const> runs) {
    for (const Run* run : runs) {
      reducers_.emplace_back(*run);
      failures_.push_back(run->flaw);
    }
    source.read(runs, *this);
  }

  [[nodiscard]] bool wants(std::size_t run, DeviceKind kind) const override {
    return !failures_[run] && reducers_[run].wants(kind);
  }
  void take(std::size_t run, const DeviceSamples& device) override { reducers_[run].take(device); }
  void fail(std::size_t run, const Error& error) override { failures_[run] = error; }

  [[nodiscard]] const RunReducer& operator[](std::size_t run) const { return reducers_[run]; }

  [[nodiscard]] Reduction reduction(std::size_t run) const {
    if (failures_[run]) return {std::nullopt, failures_[run]};
    Summary summary = reducers_[run].summary();
    return {js1::can_encode(summary) ? std::optional(std::move(summary)) : std::nullopt, std::nullopt};
  }

 private:
  std::vector<RunReducer> reducers_;
  std::vector<std::optional<Error>> failures_;
};

/// For each run in doubt, by its index, the time that each host's samples must have reached.
using Doubts = std::map<std::size_t, std::map<std::string, Instant>>;

std::vector<std::size_t> caught_up(SampleSource& source, std::span<const Run* const> runs,
                                   const Doubts& doubts) {
  if (doubts.empty()) return {};
  std::set<std::string> hosts;
  const auto around_end = [&](std::size_t run) {
    return Window{*runs[run]->end - kLongestLag, *runs[run]->end + kLongestInterval};
  };
  Window window = around_end(doubts.begin()->first);
  for (const auto& [run, needs] : doubts) {
    window = window.joined(around_end(run));
    for (const auto& [host, time] : needs) hosts.insert(host);
  }
  const auto ingested = source.ingested_until(std::vector(hosts.begin(), hosts.end()), window);
  std::vector<std::size_t> ready;
  for (const auto& [run, needs] : doubts) {
    const auto met = [&](const auto& need) {
      return ingested.contains(need.first) && ingested.at(need.first) > need.second;
    };
    if (std::ranges::all_of(needs, met)) ready.push_back(run);
  }
  return ready;
}

}  // namespace

std::vector<Reduction> summarize(SampleSource& source, std::span<const Run* const> runs, Instant settled) {
  std::vector<Reduction> reductions;
  Doubts doubts;
  {
    const Reducers first(source, runs);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      Reduction& reduction = reductions.emplace_back(first.reduction(i));
      if (reduction.failure || *runs[i]->end <= settled) continue;
      reduction.ready = false;
      if (first[i].empty() || runs[i]->nodes.size() < runs[i]->allocation.nodes) continue;
      auto hosts = first[i].hosts_in_doubt();
      reduction.ready = hosts.empty();
      if (!hosts.empty()) doubts.emplace(i, std::move(hosts));
    }
  }
  // What the server has caught up on may have arrived after the first reading, so those runs are read again.
  const std::vector<std::size_t> ready = caught_up(source, runs, doubts);
  std::vector<const Run*> again;
  std::ranges::transform(ready, std::back_inserter(again), [&](std::size_t run) { return runs[run]; });
  const Reducers second(source, again);
  for (std::size_t i = 0; i < ready.size(); ++i) reductions[ready[i]] = second.reduction(i);
  return reductions;
}

}  // namespace jobsum
