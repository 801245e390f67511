#include "scrapes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jobsum/core/batches.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/prometheus/node_names.hpp"
#include "jobsum/prometheus/selectors.hpp"

namespace jobsum::prometheus {
namespace {

/// Long enough to hold two scrapes at any usual interval.
constexpr auto kLookBack = 5min;
constexpr std::size_t kHostsPerRequest = 200;
/// `up` never ends, so a request for many runs also gets all the time between them.
constexpr long kUpSamplesPerRequest = 20'000;

Window with_look_back(const Window& run) { return {run.after - kLookBack, run.until}; }

void answer(const ScrapeQuestion& question, const std::multimap<Target, const Series*>& by_target) {
  DeviceSamples& device = question.finding->samples;
  for (const Target& target : question.finding->targets) {
    for (auto [entry, last] = by_target.equal_range(target); entry != last; ++entry) {
      const Samples& up = entry->second->samples;
      if (device.interval == 0ms)
        device.interval = measure_interval(clip(up, with_look_back(question.run))).value_or(0ms);
      std::ranges::copy_if(clip(up, question.run), std::back_inserter(device.scrapes),
                           [](const Sample& sample) { return sample.value == 1; });
    }
  }
  std::ranges::sort(device.scrapes, {}, &Sample::time);
}

}  // namespace

void add_scrapes(Api& api, std::vector<ScrapeQuestion> questions, std::string_view cluster_label,
                 Milliseconds usual_interval) {
  std::ranges::sort(questions, {}, [](const ScrapeQuestion& question) { return question.run.until; });
  for (std::span<const ScrapeQuestion> rest(questions); !rest.empty();) {
    std::set<std::string> instances;
    Window window = with_look_back(rest.front().run);
    std::size_t count = 0;
    for (const ScrapeQuestion& question : rest) {
      const Window wider = window.joined(with_look_back(question.run));
      const long samples = (std::ssize(instances) + 1) * (wider.length() / usual_interval);
      if (count > 0 && (samples > kUpSamplesPerRequest || instances.size() >= kHostsPerRequest)) break;
      for (const Target& target : question.finding->targets) instances.insert(target.instance);
      window = wider;
      ++count;
    }
    const std::vector<Series> series =
        api.samples(on_instances(any_target(), std::vector(instances.begin(), instances.end())), window);
    std::multimap<Target, const Series*> by_target;
    for (const Series& each : series) by_target.emplace(Target(each, cluster_label), &each);
    for (const ScrapeQuestion& question : rest.first(count)) answer(question, by_target);
    rest = rest.subspan(count);
  }
}

std::map<std::string, Instant> latest_scrapes(Api& api, std::span<const std::string> hosts,
                                              const Window& window) {
  std::map<std::string, Instant> latest;
  for (const auto some : batches(hosts, kHostsPerRequest)) {
    std::multimap<std::string, const std::string*> by_short_name;
    std::vector<std::string> names;
    for (const std::string& host : some) {
      names.emplace_back(short_name(host));
      by_short_name.emplace(lower_case(names.back()), &host);
    }
    Selector selector = any_target();
    selector.push_back(
        {std::string(kInstanceLabel), fmt::format(R"((?i:\[?({})(\..*|\]|)(:[0-9]+)?))", any_of(names))});
    // Of one target's replicas the foremost counts, and of one host's targets the hindmost.
    std::map<std::string, Instant> by_instance;
    for (const Series& series : api.samples(selector, window)) {
      Instant& time = by_instance[std::string(series.label(kInstanceLabel))];
      time = std::max(time, series.samples.back().time);
    }
    for (const auto& [instance, time] : by_instance) {
      for (auto [entry, last] = by_short_name.equal_range(lower_case(short_name(host_of(instance))));
           entry != last; ++entry) {
        Instant& known = latest.try_emplace(*entry->second, time).first->second;
        known = std::min(known, time);
      }
    }
  }
  return latest;
}

}  // namespace jobsum::prometheus
