#include "fetcher.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "external_labels.hpp"
#include "jobsum/core/batches.hpp"
#include "jobsum/prometheus/selectors.hpp"
#include "scrapes.hpp"

namespace jobsum::prometheus {
namespace {

/// More runs or hosts in a request save the server nothing, and VictoriaMetrics takes queries of only 16 kB.
constexpr std::size_t kPerRequest = 200;
/// About 7 MB of JSON. The server's memory grows with the reply.
constexpr double kSamplesPerRequest = 250'000;
/// Each series costs as much as this many samples, for its labels.
constexpr double kSeriesWeight = 30;
constexpr double kSeriesPerDevice = 6;
/// Without a job label, a request gets every GPU of a host.
constexpr double kGpusPerHost = 4;
constexpr auto kShortestSlice = 1min;
/// Failed requests may take this many timeouts, which is enough to find one slow run among kPerRequest.
constexpr int kMostTimeouts = 12;

Window window_of(std::span<Subject* const> subjects) {
  Window window = subjects.front()->run->window();
  for (const Subject* subject : subjects) window = window.joined(subject->run->window());
  return window;
}

std::string ids_of(std::span<Subject* const> subjects) {
  std::vector<const Run*> runs;
  std::ranges::transform(subjects, std::back_inserter(runs), &Subject::run);
  return id_pattern(runs);
}

double series_of(const Run& run, const Dialect& dialect) {
  const auto nodes = static_cast<double>(run.nodes.size());
  if (dialect.kind == DeviceKind::gpu)
    return kSeriesPerDevice * std::max<double>(nodes, run.allocation.gpus.value_or(0));
  return kSeriesPerDevice * nodes + (dialect.sum_over.empty() ? 0 : run.allocation.cpus.value_or(0));
}

}  // namespace

bool Fetcher::fetch(std::vector<Subject*> subjects) {
  whole_window_ = window_of(subjects);
  std::ranges::stable_sort(subjects, {}, [](const Subject* subject) { return subject->run->end; });
  // The halves of a request wait for all larger ones, so that most runs are done before time runs out.
  std::deque<Subjects> queue;
  for (const Subjects batch : batches(Subjects(subjects), kPerRequest)) queue.push_back(batch);
  for (; !queue.empty(); queue.pop_front()) {
    const Subjects some = queue.front();
    if (!settle_runs(some))
      queue.insert(queue.end(), {some.first(some.size() / 2), some.subspan(some.size() / 2)});
  }
  return found_;
}

bool Fetcher::settle_runs(Subjects subjects) {
  const auto fail = [&](const Error& error) {
    for (const Subject* subject : subjects) context_.sink.fail(subject->index, error);
    return true;
  };
  if (given_up_) return fail(*given_up_);
  const Instant began = current_time();
  try {
    const std::vector<Host> hosts = dialect_.owner ? list_hosts(subjects) : std::vector<Host>();
    if ((dialect_.owner && hosts.empty()) || fetch_at_once(subjects, hosts)) return true;
    if (subjects.size() > 1) return false;
    fetch_hosts(subjects,
                dialect_.owner || subjects.front()->run->nodes.size() == 1 ? hosts : list_hosts(subjects));
    return true;
  } catch (const Unanswered& error) {
    // A server can fail on some runs' samples alone, as when a block of its storage is damaged.
    if (!context_.api.answers(dialect_selector(dialect_, key_metrics(dialect_), "0"))) throw;
    time_lost_ += current_time() - began;
    if (time_lost_ > kMostTimeouts * context_.api.timeout()) given_up_ = error;
    return subjects.size() == 1 && fail(error);
  } catch (const Outage&) {
    throw;
  } catch (const Error& error) {
    return subjects.size() == 1 && fail(error);
  }
}

void Fetcher::fetch_hosts(Subjects subject, Hosts hosts) {
  if (hosts.size() > 1) {
    for (const Hosts half : {hosts.first(hosts.size() / 2), hosts.subspan(hosts.size() / 2)}) {
      if (!fetch_at_once(subject, half)) fetch_hosts(subject, half);
    }
    return;
  }
  for (long slices = std::max(2L, requests_needed(subject, hosts));; slices *= 4) {
    try {
      return fetch_in_slices(subject, hosts, slices);
    } catch (const TooLarge&) {
      if (window_of(subject).length() / slices < kShortestSlice) throw;
    }
  }
}

bool Fetcher::fetch_at_once(Subjects subjects, Hosts hosts) try {
  if (hosts.size() > kPerRequest || requests_needed(subjects, hosts) > 1) return false;
  fetch_in_slices(subjects, hosts, 1);
  return true;
} catch (const TooLarge&) {
  return false;
}

void Fetcher::fetch_in_slices(Subjects subjects, Hosts hosts, long slices) {
  // Only remote read adds external labels, so what came partly by each transport does not fit together.
  for (bool again = false;; again = true) {
    const int changes = context_.api.transport_changes();
    Collector::Result result = collect(subjects, hosts, slices);
    ask_for_scrapes(subjects, result.findings);
    if (context_.api.transport_changes() == changes) return deliver(std::move(result));
    if (again) context_.api.avoid_remote_read();
  }
}

Collector::Result Fetcher::collect(Subjects subjects, Hosts hosts, long slices) {
  std::vector<std::string> instances;
  for (const Host& host : hosts) instances.insert(instances.end(), host.begin(), host.end());
  const std::string ids = ids_of(subjects);
  const Selector selector = on_instances(dialect_selector(dialect_, dialect_.metrics(), ids), instances);
  const Window window = window_of(subjects);
  const auto read = [&](const Selector& wanted, const Window& slice) {
    return samples_as_labelled(context_.api, {wanted, slice},
                               {subjects.front()->run->cluster, dialect_, context_.settings, context_.site});
  };
  Collector collector(subjects, dialect_, context_.settings, context_.site, context_.interval);
  for (long i = 0; i < slices; ++i) {
    const Window slice{window.after + window.length() * i / slices,
                       window.after + window.length() * (i + 1) / slices};
    std::vector<Series> owners;
    if (dialect_.owner) {
      owners = read(on_instances(owner_selector(*dialect_.owner, ids), instances), slice);
      if (owners.empty()) continue;
    }
    collector.add(read(selector, slice), owners);
  }
  return std::move(collector).finish();
}

/// The hosts that may have the runs' series.
std::vector<Fetcher::Host> Fetcher::list_hosts(Subjects subjects) {
  if (!instances_ || !dialect_.owner) {
    std::vector<std::string> metrics = key_metrics(dialect_);
    if (dialect_.owner) metrics.push_back(dialect_.owner->metric);
    instances_ =
        context_.api.label_values(kInstanceLabel, dialect_selector(dialect_, metrics, ids_of(subjects)),
                                  dialect_.owner ? whole_window_ : window_of(subjects));
  }
  std::set<std::string> distinct;
  for (const Subject* subject : subjects)
    distinct.insert(subject->run->nodes.begin(), subject->run->nodes.end());
  const std::vector<std::string> nodes(distinct.begin(), distinct.end());
  NodeNames names(nodes, context_.site);

  std::map<std::string_view, Host> listed;
  std::map<std::string_view, Host> unknown;
  for (const std::string& instance : *instances_) {
    const std::array host{host_of(instance)};
    if (const std::string* node = names.find(host)) {
      listed[*node].push_back(instance);
    } else if (!names.is_other_node(host)) {
      unknown[host.front()].push_back(instance);
    }
  }
  if (listed.size() < nodes.size()) listed.merge(unknown);
  std::vector<Host> hosts;
  hosts.reserve(listed.size());
  for (auto& [name, host] : listed) hosts.push_back(std::move(host));
  return hosts;
}

long Fetcher::requests_needed(Subjects subjects, Hosts hosts) const {
  const auto weight = [&](const Window& window) {
    return kSeriesWeight + to_seconds(window.length()) / to_seconds(context_.interval);
  };
  const auto host_count = static_cast<double>(hosts.size());
  double samples = 0;
  if (dialect_.owner) {
    samples = host_count * kGpusPerHost * kSeriesPerDevice * weight(window_of(subjects));
  } else {
    for (const Subject* subject : subjects)
      samples += series_of(*subject->run, dialect_) * weight(subject->run->window());
    if (!hosts.empty()) samples *= host_count / static_cast<double>(subjects.front()->run->nodes.size());
  }
  return std::lround(std::ceil(samples / kSamplesPerRequest));
}

void Fetcher::ask_for_scrapes(Subjects subjects, std::vector<Finding>& findings) {
  std::map<std::size_t, Window> windows;
  for (const Subject* subject : subjects) windows.emplace(subject->index, subject->run->window());
  std::vector<ScrapeQuestion> questions;
  for (Finding& finding : findings) {
    const DeviceSamples& device = finding.samples;
    const Window& window = windows.at(finding.run);
    if (device.leading_samples().size() > 2 && device.interval > 0ms) context_.interval = device.interval;
    const bool gap = device.kind == DeviceKind::cgroup &&
                     covered_share(device.leading_samples(), window, device.interval) < 1;
    if (gap || device.interval == 0ms) questions.push_back({&finding, window});
  }
  add_scrapes(context_.api, std::move(questions), context_.settings.cluster_label, context_.interval);
}

void Fetcher::deliver(Collector::Result result) {
  for (Finding& finding : result.findings) {
    finding.samples.rank = context_.rank;
    if (finding.samples.interval == 0ms) finding.samples.interval = context_.interval;
    context_.sink.take(finding.run, finding.samples);
    found_ = true;
  }
  for (const auto& [run, error] : result.failures) context_.sink.fail(run, error);
}

}  // namespace jobsum::prometheus
