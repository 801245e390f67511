#include "device_streams.hpp"

#include <algorithm>

#include "jobsum/prometheus/node_names.hpp"

namespace jobsum::prometheus {
namespace {

/// Only its changes matter.
bool is_level(Quantity quantity) {
  return quantity == Quantity::memory_total || quantity == Quantity::cpus ||
         quantity == Quantity::memory_peak || quantity == Quantity::oom_kills;
}

/// Follows one stream for as long as it has samples. Taking all would weigh the replicated stretches twice,
/// and a counter read by two servers a moment apart can seem to fall, which would pass for a reset.
Samples interleave(std::span<Samples* const> streams, Milliseconds least_step) {
  struct Tagged {
    Sample sample;
    const Samples* stream;
  };
  std::vector<Tagged> all;
  for (const Samples* stream : streams) {
    for (const Sample& sample : *stream) all.push_back({sample, stream});
  }
  std::ranges::stable_sort(all, {}, [](const Tagged& tagged) { return tagged.sample.time; });
  Samples joined;
  const Samples* followed = nullptr;
  for (const auto& [sample, stream] : all) {
    if (!joined.empty() && stream != followed && sample.time - joined.back().time < least_step) continue;
    joined.push_back(sample);
    followed = stream;
  }
  return joined;
}

}  // namespace

std::size_t DeviceStreams::add(const Stream& stream, const ByQuantity<std::span<const Sample>>& samples,
                               const Dialect& dialect, Target target) {
  targets_.insert(std::move(target));
  model_ = stream.example->first_label(dialect.model_labels);
  parent_gpu_id_ = stream.parent_gpu_id;
  ByQuantity<Samples>& kept = streams_[stream.key];
  std::size_t added = 0;
  for (std::size_t i = 0; i < kQuantities; ++i) {
    Samples& own = kept.at(i);
    const std::size_t before = own.size();
    if (is_level(static_cast<Quantity>(i))) {
      std::ranges::unique_copy(samples.at(i), std::back_inserter(own), {}, &Sample::value);
    } else {
      own.insert(own.end(), samples.at(i).begin(), samples.at(i).end());
    }
    added += own.size() - before;
  }
  return added;
}

void DeviceStreams::absorb(DeviceStreams&& other) {
  streams_.merge(other.streams_);
  targets_.merge(other.targets_);
  model_ = std::move(other.model_);
  parent_gpu_id_ = std::move(other.parent_gpu_id_);
}

Finding DeviceStreams::join(Milliseconds usual_interval) && {
  Finding finding;
  DeviceSamples& device = finding.samples;
  std::span<const Sample> longest;
  for (const auto& [key, stream] : streams_) {
    for (const Quantity quantity : {Quantity::memory_used, Quantity::cpu_seconds, Quantity::utilization}) {
      if (stream.of(quantity).size() > longest.size()) longest = stream.of(quantity);
    }
  }
  device.interval = measure_interval(longest).value_or(0ms);
  const Milliseconds least_step = (device.interval > 0ms ? device.interval : usual_interval) * 3 / 4;
  for (std::size_t i = 0; i < kQuantities; ++i) {
    std::vector<Samples*> parts;
    for (auto& [key, stream] : streams_) parts.push_back(&stream.at(i));
    // A peak that only one replica saw is still the peak.
    const auto quantity = static_cast<Quantity>(i);
    const bool keep_all = quantity == Quantity::memory_used || is_level(quantity);
    device.samples.at(i) =
        parts.size() == 1 ? std::move(*parts.front()) : interleave(parts, keep_all ? 0ms : least_step);
  }
  device.model = std::move(model_);
  device.scraped_host = host_of(targets_.begin()->instance);
  finding.targets = std::move(targets_);
  return finding;
}

}  // namespace jobsum::prometheus
