#include "support/stand_ins.hpp"

#include <algorithm>

namespace jobsum::test {

Run make_run(std::uint32_t id, Time start, Seconds length) {
  Run run;
  run.cluster = "lab";
  run.id = id;
  run.public_id = {id};
  run.state = State::completed;
  run.submit = start - 5s;
  run.start = start;
  run.end = start + length;
  run.nodes = {"n1"};
  run.allocation = {4, 8 * 0x1p30, 0};
  return run;
}

Samples every_30s(int first, int last, const std::function<double(double)>& value) {
  Samples samples;
  for (int second = first; second <= last; second += 30)
    samples.push_back({kStart + Seconds(second), value(second)});
  return samples;
}

DeviceSamples make_cgroup(const std::string& node, int first, int last) {
  DeviceSamples device;
  device.node = device.scraped_host = node;
  device.interval = 30s;
  device.samples.of(Quantity::cpu_seconds) = every_30s(first, last, [](double second) { return 2 * second; });
  device.samples.of(Quantity::memory_used) = every_30s(first, last, [](double) { return 0x1p30; });
  device.samples.of(Quantity::memory_total) = every_30s(first, first, [](double) { return 0x1p33; });
  device.samples.of(Quantity::cpus) = every_30s(first, first, [](double) { return 4; });
  return device;
}

DeviceSamples make_gpu(const std::string& node, const std::string& id, Samples utilization) {
  DeviceSamples device;
  device.kind = DeviceKind::gpu;
  device.node = device.scraped_host = node;
  device.gpu_id = id;
  device.interval = 30s;
  device.samples.of(Quantity::memory_total) = {{utilization.front().time, 80 * 0x1p30}};
  for (const Sample& sample : utilization)
    device.samples.of(Quantity::memory_used).push_back({sample.time, 40 * 0x1p30});
  device.samples.of(Quantity::utilization) = std::move(utilization);
  return device;
}

void MemorySource::read(std::span<const Run* const> runs, SampleSink& sink) {
  if (down && !runs.empty()) throw Outage("the source is down");
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::uint32_t id = runs[i]->id;
    ++reads[id];
    on_read();
    if (failures.contains(id)) sink.fail(i, Error(failures.at(id)));
    for (auto [entry, last] = devices.equal_range(id); entry != last; ++entry) sink.take(i, entry->second);
  }
}

std::map<std::string, Instant> MemorySource::ingested_until(std::span<const std::string> /*hosts*/,
                                                            const Window& /*window*/) {
  return ingested;
}

std::vector<Run> MemoryStore::select(const std::function<bool(const Run&)>& wanted) {
  if (down) throw Outage("the store is down");
  ++readings;
  std::vector<Run> found;
  std::ranges::copy_if(runs, std::back_inserter(found), wanted);
  return found;
}

std::vector<Run> MemoryStore::ended_in(const Window& window) {
  return select([&](const Run& run) { return run.end && window.contains(*run.end); });
}

std::vector<Run> MemoryStore::find(std::span<const JobId> ids) {
  if (ids.empty()) return {};
  return select([&](const Run& run) { return std::ranges::count(ids, run.id, &JobId::number) > 0; });
}

void MemoryStore::write(std::span<Write> writes) {
  for (Write& write : writes) {
    if (down) throw Outage("the store is down");
    Run& record = *std::ranges::find(runs, write.run->key(), &Run::key);
    write.result = record.comment == write.run->comment ? Write::Result::stored : Write::Result::overtaken;
    write.detail = record.comment;
    if (write.result == Write::Result::overtaken) continue;
    record.comment = write.comment;
    ++written;
  }
}

}  // namespace jobsum::test
