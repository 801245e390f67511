#include "gpu_reader.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace jobsum::exporter::node {
namespace {

constexpr Metric kMemoryUsed{"nvidia_gpu_memory_used_bytes", "Memory in use, with the driver's reserve."};
constexpr Metric kMemoryTotal{"nvidia_gpu_memory_total_bytes", "All memory."};
constexpr Metric kDutyCycle{"nvidia_gpu_duty_cycle", "Percent of the last moment in which a kernel ran."};
constexpr Metric kPower{"nvidia_gpu_power_usage_milliwatts", "The whole card's power."};
constexpr Metric kEnergy{"nvidia_gpu_energy_joules_total", "The card's energy since the driver was loaded.",
                         Metric::Type::counter};
constexpr Metric kTemperature{"nvidia_gpu_temperature_celsius", "The card's temperature."};
constexpr Metric kFanSpeed{"nvidia_gpu_fanspeed_percent", "The fan's speed."};
constexpr Metric kClock{"nvidia_gpu_clock", "A clock's speed in MHz."};
constexpr Metric kClockReason{"nvidia_gpu_clock_event_reason",
                              "Why the clocks are slowed, as NVML's bit mask."};
constexpr Metric kEccErrors{"nvidia_gpu_ecc_errors", "Memory errors."};

// Each in the order of NVML's enumeration or bits.
constexpr std::array kClockTypes{"graphics", "sm", "mem", "video"};
constexpr std::array kEccTypes{"corrected", "uncorrected"};
constexpr std::array kEccCounters{"volatile", "aggregate"};
constexpr std::array kReasons{"idle",      "application",       "swpowercap",        "hwslowdown",
                              "syncboost", "swthermalslowdown", "hwthermalslowdown", "hwpowerbrakeslowdown",
                              "limited"};

std::string reasons_text(nvml::Wide mask) {
  std::vector<std::string_view> names;
  for (std::size_t bit = 0; bit < kReasons.size(); ++bit) {
    if ((mask >> bit & 1U) != 0) names.emplace_back(kReasons.at(bit));
  }
  return mask == 0 ? "none" : fmt::format("{}", fmt::join(names, ","));
}

std::string ask_text(const nvml::Function<nvml::Device, char*, unsigned>& ask, nvml::Device device,
                     Gpu& gpu) {
  std::array<char, nvml::kTextBytes + 1> text{};
  return gpu.check(ask(device, text.data(), nvml::kTextBytes)) ? text.data() : "";
}

void add_pids(const nvml::ListProcesses& list, nvml::Device device, Gpu& gpu) {
  constexpr unsigned kSpare = 64;  // For those that start between the two calls.
  std::vector<nvml::Process> processes(kSpare);
  unsigned count = kSpare;
  nvml::Status status = list(device, &count, processes.data());
  if (status == nvml::kInsufficientSize) {
    processes.resize(count += kSpare);
    status = list(device, &count, processes.data());
  }
  if (!gpu.check(status)) return;
  for (std::size_t i = 0; i < count && i < processes.size(); ++i) gpu.pids.push_back(processes[i].pid);
}

}  // namespace

void GpuReader::read_sensors(nvml::Device device, Gpu& card) const {
  constexpr unsigned kDieSensor = 0;
  unsigned value = 0;
  const auto add = [&](nvml::Status status, const Metric& metric, Labels labels = {}) {
    if (card.check(status)) card.values.push_back({metric, static_cast<double>(value), std::move(labels)});
  };
  add(library_.power(device, &value), kPower);
  add(library_.temperature(device, kDieSensor, &value), kTemperature);
  add(library_.fan_speed(device, &value), kFanSpeed);
  for (unsigned type = 0; type < kClockTypes.size(); ++type)
    add(library_.clock(device, type, &value), kClock, {{"type", kClockTypes.at(type)}});
  if (nvml::Wide mask = 0; card.check(library_.clock_reasons(device, &mask)))
    card.values.push_back({kClockReason, static_cast<double>(mask), {{"reason", reasons_text(mask)}}});
}

void GpuReader::read_counters(nvml::Device device, Gpu& card) const {
  if (nvml::Wide millijoules = 0; card.check(library_.energy(device, &millijoules)))
    card.values.push_back({kEnergy, static_cast<double>(millijoules) / 1000});
  for (unsigned type = 0; type < kEccTypes.size(); ++type) {
    for (unsigned counter = 0; counter < kEccCounters.size(); ++counter) {
      nvml::Wide count = 0;
      if (!card.check(library_.ecc_errors(device, type, counter, &count))) continue;
      const Labels labels{{"error", kEccTypes.at(type)}, {"counter", kEccCounters.at(counter)}};
      card.ecc_errors.push_back({kEccErrors, static_cast<double>(count), labels});
    }
  }
}

void GpuReader::read_device(nvml::Device device, Gpu& gpu) const {
  gpu.uuid = ask_text(library_.uuid, device, gpu);
  gpu.name = ask_text(library_.name, device, gpu);
  if (nvml::Memory memory{}; gpu.check(library_.memory(device, &memory))) {
    gpu.values.push_back({kMemoryUsed, static_cast<double>(memory.used)});
    gpu.values.push_back({kMemoryTotal, static_cast<double>(memory.total)});
  }
  if (gpu.sliced) return;
  for (const auto* list :
       {&library_.compute_processes, &library_.graphics_processes, &library_.mps_processes})
    add_pids(*list, device, gpu);
}

std::vector<Gpu> GpuReader::read_slices(nvml::Device device, Gpu& card) {
  std::vector<Gpu> slices;
  unsigned slots = 0;
  if (!card.check(library_.mig_slots(device, &slots))) return slices;
  for (unsigned slot = 0; slot < slots; ++slot) {
    nvml::Device handle = nullptr;
    unsigned instance = 0;
    const nvml::Status status = library_.mig_device(device, slot, &handle);
    if (status == nvml::kNotFound || !card.check(status) ||
        !card.check(library_.mig_instance(handle, &instance)))
      continue;
    Gpu slice;
    slice.ordinal = card.ordinal;
    slice.minor_number = card.minor_number;
    slice.instance = std::to_string(instance);
    slice.values = card.values;
    read_device(handle, slice);
    // Compute instances of one slice differ only in their UUID.
    if (std::ranges::count(slices, slice.key(), &Gpu::key) > 0) continue;
    if (profile_) profiler_.read(device, instance, slice);
    slices.push_back(std::move(slice));
  }
  return slices;
}

void GpuReader::read_card(nvml::Device device, Gpu card, std::vector<Gpu>& all) {
  if (unsigned minor = 0; card.check(library_.minor_number(device, &minor)))
    card.minor_number = std::to_string(minor);
  unsigned mode = 0;
  unsigned pending_mode = 0;
  card.sliced = card.check(library_.mig_mode(device, &mode, &pending_mode)) && mode != 0;
  read_sensors(device, card);
  std::vector<Gpu> slices = card.sliced ? read_slices(device, card) : std::vector<Gpu>();

  read_device(device, card);
  read_counters(device, card);
  if (nvml::Utilization rates{}; !card.sliced && card.check(library_.utilization(device, &rates)))
    card.values.push_back({kDutyCycle, static_cast<double>(rates.gpu)});
  if (profile_) profiler_.read(device, std::nullopt, card);
  all.push_back(std::move(card));
  std::ranges::move(slices, std::back_inserter(all));
}

std::vector<Gpu> GpuReader::read(unsigned cards) {
  std::vector<Gpu> all;
  for (unsigned index = 0; index < cards; ++index) {
    Gpu card;
    card.ordinal = std::to_string(index);
    if (nvml::Device device = nullptr; card.check(library_.device(index, &device))) {
      read_card(device, std::move(card), all);
    } else {
      all.push_back(std::move(card));
    }
  }
  profiler_.forget_all_but(all);
  return all;
}

}  // namespace jobsum::exporter::node
