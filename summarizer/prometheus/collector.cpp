#include "collector.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "jobsum/core/sluid.hpp"
#include "jobsum/prometheus/cluster_rule.hpp"

namespace jobsum::prometheus {
namespace {

/// A node with eight GPUs, scraped every 30 s for two months.
constexpr std::size_t kMaxKeptSamples = 7'000'000;

/// The server has checked what stands before it.
std::string_view trailing_id(std::string_view label) {
  const std::string_view ending = label.substr(label.size() - std::min(label.size(), sluid::kLength));
  return sluid::is_one(ending) ? ending : label.substr(label.find_last_not_of("0123456789") + 1);
}

/// The part of a path that stands where the pattern has "{}".
std::string_view fill_in(std::string_view pattern, std::string_view path) {
  if (pattern.empty()) return {};
  const std::string_view before = pattern.substr(0, pattern.find("{}"));
  const std::string_view after = pattern.substr(before.size() + 2);
  for (std::size_t at = path.find(before); at != std::string_view::npos; at = path.find(before, at + 1)) {
    const std::string_view rest = path.substr(at + before.size());
    const std::size_t end = rest.find(after);
    if (end != std::string_view::npos && end <= rest.find('/')) return rest.substr(0, end);
  }
  return {};
}

std::string join_key(const Ownership& owner, const Series& series) {
  std::string key;
  for (const LabelChoice& choice : owner.join) key.append(series.first_label(choice)).append(1, '\0');
  return key;
}

}  // namespace

Collector::Collector(std::span<Subject* const> subjects, const Dialect& dialect,
                     const SeriesSettings& settings, Site& site, Milliseconds usual_interval)
    : dialect_(dialect), settings_(settings), site_(site), usual_interval_(usual_interval) {
  for (Subject* subject : subjects) {
    subjects_by_id_[std::to_string(subject->run->id)].push_back(subject);
    if (!subject->run->sluid.empty()) subjects_by_id_[subject->run->sluid].push_back(subject);
  }
}

std::span<Subject* const> Collector::subjects_of(std::string_view job) const {
  const auto found = subjects_by_id_.find(std::string(trailing_id(job)));
  return found == subjects_by_id_.end() ? std::span<Subject* const>() : found->second;
}

void Collector::add(const std::vector<Series>& series, const std::vector<Series>& owners) {
  const std::vector<Stream> streams = to_streams(dialect_, series);
  if (dialect_.owner) return add_owned(streams, owners);
  for (const Stream& stream : streams) {
    for (Subject* subject : subjects_of(stream.example->label(dialect_.job_label)))
      keep(*subject, stream, stream.samples);
  }
}

void Collector::add_owned(const std::vector<Stream>& streams, const std::vector<Series>& owners) {
  const Ownership& ownership = *dialect_.owner;
  std::unordered_map<std::string, std::vector<const Stream*>> by_key;
  for (const Stream& stream : streams) by_key[join_key(ownership, *stream.example)].push_back(&stream);
  for (const Series& owner : owners) {
    std::set<std::string> jobs;
    if (ownership.job_label.empty()) {
      Samples changes;
      std::ranges::unique_copy(owner.samples, std::back_inserter(changes), {}, &Sample::value);
      for (const Sample& change : changes) jobs.insert(fmt::format("{:.0f}", std::abs(change.value)));
    } else {
      jobs.emplace(owner.label(ownership.job_label));
    }
    for (const std::string& job : jobs) {
      for (Subject* subject : subjects_of(job)) add_held(*subject, owner, by_key[join_key(ownership, owner)]);
    }
  }
}

/// Keeps each sample whose nearest word from the owner metric is that the run held the GPU.
void Collector::add_held(Subject& subject, const Series& owner, std::span<const Stream* const> streams) {
  const Window window = subject.run->window();
  const auto owner_place = clip(owner.samples, window).empty() ? std::nullopt : place(subject, owner);
  if (!owner_place) return;
  const bool by_value = dialect_.owner->job_label.empty();
  // A flag with a job label exists only while the job does, so at its edges the nearest one is further away.
  const Milliseconds reach = measure_interval(owner.samples).value_or(usual_interval_) / (by_value ? 2 : 1);
  const auto held = [&](const Sample& sample) {
    const Sample* word = nearest(owner.samples, sample.time, reach);
    return word != nullptr && (by_value ? word->value == subject.run->id : word->value > 0);
  };
  for (const Stream* stream : streams) {
    const auto stream_place = place(subject, *stream->example);
    if (!stream_place || stream_place->name != owner_place->name) continue;
    ByQuantity<Samples> samples;
    for (std::size_t i = 0; i < kQuantities; ++i) {
      std::ranges::copy_if(clip(stream->samples.at(i), window), std::back_inserter(samples.at(i)), held);
    }
    keep(subject, *stream, samples);
  }
}

void Collector::keep(Subject& subject, const Stream& stream, const ByQuantity<Samples>& samples) {
  ByQuantity<std::span<const Sample>> within;
  std::ranges::transform(samples, within.begin(),
                         [&](const Samples& all) { return clip(all, subject.run->window()); });
  if (std::ranges::all_of(within, [](std::span<const Sample> some) { return some.empty(); })) return;
  const auto where = place(subject, *stream.example);
  if (!where) return;
  const Target target(*stream.example, settings_.cluster_label);
  kept_samples_ +=
      found_[&subject][*where][target.cluster][stream.gpu_id].add(stream, within, dialect_, target);
  if (kept_samples_ > kMaxKeptSamples) {
    throw Error(fmt::format("one node has more than the limit of {} samples within the run", kMaxKeptSamples),
                Hint{"scrape its exporters less often"});
  }
}

/// Nothing if the series cannot be the run's.
std::optional<Collector::Place> Collector::place(Subject& subject, const Series& series) {
  const Whose whose =
      whose_series(series.label(settings_.cluster_label), subject.run->cluster, settings_, site_);
  if (whose == Whose::foreign) return std::nullopt;

  std::vector<std::string_view> hosts{fill_in(dialect_.node_in_job_label, series.label(dialect_.job_label))};
  for (const std::string& label : dialect_.host_labels) hosts.push_back(series.label(label));
  // An exporter in a container may call every host "localhost".
  std::erase_if(hosts, [](std::string_view host) { return host.empty() || host == "localhost"; });
  const bool by_instance = hosts.empty();
  hosts.push_back(host_of(series.label(kInstanceLabel)));
  try {
    if (const std::string* node = subject.nodes.find(hosts)) return Place{*node, true, {}};
    if (whose != Whose::own || subject.nodes.is_other_node(hosts)) return std::nullopt;
  } catch (const Error& error) {
    result_.failures.emplace(subject.index, error);
    return std::nullopt;
  }
  return Place{std::string(hosts.front()), false,
               std::string(by_instance ? series.label(kInstanceLabel) : "")};
}

Collector::Devices Collector::choose(const Run& run, const Place& place, Candidates&& candidates) const {
  Devices chosen;
  std::vector<std::string> others;
  for (auto& [cluster, devices] : candidates) {
    if (whose_series(cluster, run.cluster, settings_, site_) == Whose::own) {
      for (auto& [id, device] : devices) chosen[id].absorb(std::move(device));
    } else {
      others.push_back(fmt::format("\"{}\"", cluster));
    }
  }
  if (!chosen.empty()) return chosen;
  if (others.size() == 1) return std::move(candidates.begin()->second);
  throw Error(
      fmt::format("the series on {} have {}={}, and none has \"{}\"", place.name, settings_.cluster_label,
                  fmt::join(others, " or "), run.cluster),
      Hint{fmt::format("say which is this cluster's: cluster_values = {{ {} = [{}] }} under [prometheus]",
                       run.cluster, others.back())});
}

void Collector::finish_run(const Subject& subject, std::map<Place, Candidates>&& places) {
  std::map<std::string, int> namesakes;
  for (const auto& [where, candidates] : places) ++namesakes[where.name];
  for (auto& [where, candidates] : places) {
    Devices devices = choose(*subject.run, where, std::move(candidates));
    // A card that is cut into slices also reports as a whole.
    std::set<std::string> sliced;
    for (const auto& [id, device] : devices) sliced.insert(device.parent_gpu_id());
    for (auto& [id, device] : devices) {
      if (!id.empty() && sliced.contains(id)) continue;
      Finding& finding = result_.findings.emplace_back(std::move(device).join(usual_interval_));
      finding.run = subject.index;
      finding.samples.kind = dialect_.kind;
      finding.samples.node =
          namesakes[where.name] > 1 && !where.instance.empty() ? where.instance : where.name;
      finding.samples.on_listed_node = where.listed;
      finding.samples.gpu_id = id;
    }
  }
}

Collector::Result Collector::finish() && {
  for (auto& [subject, places] : found_) {
    try {
      finish_run(*subject, std::move(places));
    } catch (const Error& error) {
      result_.failures.emplace(subject->index, error);
    }
  }
  return std::move(result_);
}

}  // namespace jobsum::prometheus
