// Stands in for libnvidia-ml.so.1. Each call reads its answer from the file "answers" beside this library.
//
// A line is "<device>.<key> <value>", and the last for a key counts. A device is a card's index, or
// "<card>/<slot>" for a MIG slice. The value "!<n>" fails with that code, "hang" waits until it changes, and
// a key that is not there is not supported. The structures are written apart from the exporter's, as plain
// words.
#include <dlfcn.h>

#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <thread>

namespace {

using Device = const std::string*;
using Wide = unsigned long long;
constexpr int kNotSupported = 3;

struct Sample {
  std::string device;
  std::chrono::steady_clock::time_point time;
};

Device handle_of(const std::string& name) {
  static std::set<std::string> names;
  return &*names.insert(name).first;
}

int look_up(const std::string& key, std::string& value) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&handle_of), &self);
  std::ifstream file(std::filesystem::path(self.dli_fname).replace_filename("answers"));
  value = "!3";
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key + " ")) value = line.substr(key.size() + 1);
  }
  if (value != "hang") return value.starts_with('!') ? std::stoi(value.substr(1)) : 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return look_up(key, value);
}

template <typename... Numbers>
int answer(const std::string& key, Numbers*... numbers) {
  std::string value;
  const int status = look_up(key, value);
  std::istringstream words(value);
  if (status == 0) ((words >> *numbers), ...);
  return status;
}

int answer_text(const std::string& key, char* text, unsigned size) {
  std::string value;
  const int status = look_up(key, value);
  if (status == 0) std::strncpy(text, value.c_str(), size - 1);
  return status;
}

/// An entry is three words, and starts with the pid.
int answer_pids(const std::string& key, unsigned* count, Wide* entries) {
  std::string value;
  if (const int status = look_up(key, value); status != 0) return status;
  std::istringstream words(value);
  const unsigned room = *count;
  *count = 0;
  for (unsigned pid = 0; words >> pid; ++*count) {
    if (*count < room) std::memcpy(entries + std::size_t{3} * *count, &pid, sizeof pid);
  }
  return *count > room ? 7 : 0;
}

int take_sample(const std::string& device, Sample* sample) {
  *sample = {device, std::chrono::steady_clock::now()};
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  int ignored = 0;
  return answer("init", &ignored);
}
int nvmlShutdown() { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return answer("count", count); }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  *device = handle_of(std::to_string(index));
  const int status = answer(**device + ".handle", &index);
  return status == kNotSupported ? 0 : status;
}
int nvmlDeviceGetMinorNumber(Device d, unsigned* minor) { return answer(*d + ".minor", minor); }
int nvmlDeviceGetUUID(Device d, char* text, unsigned size) { return answer_text(*d + ".uuid", text, size); }
int nvmlDeviceGetName(Device d, char* text, unsigned size) { return answer_text(*d + ".name", text, size); }
int nvmlDeviceGetMemoryInfo(Device d, Wide* words) {
  return answer(*d + ".memory", words, words + 1, words + 2);
}
int nvmlDeviceGetUtilizationRates(Device d, unsigned* rates) {
  return answer(*d + ".rates", rates, rates + 1);
}
int nvmlDeviceGetPowerUsage(Device d, unsigned* power) { return answer(*d + ".power", power); }
int nvmlDeviceGetTotalEnergyConsumption(Device d, Wide* energy) { return answer(*d + ".energy", energy); }
int nvmlDeviceGetTemperature(Device d, unsigned sensor, unsigned* degrees) {
  return answer(*d + ".temperature" + std::to_string(sensor), degrees);
}
int nvmlDeviceGetFanSpeed(Device d, unsigned* speed) { return answer(*d + ".fan", speed); }
int nvmlDeviceGetClockInfo(Device d, unsigned type, unsigned* speed) {
  return answer(*d + ".clock" + std::to_string(type), speed);
}
// The older name, to show that it is found too.
int nvmlDeviceGetCurrentClocksThrottleReasons(Device d, Wide* mask) { return answer(*d + ".reasons", mask); }
int nvmlDeviceGetTotalEccErrors(Device d, unsigned type, unsigned counter, Wide* count) {
  return answer(*d + ".ecc" + std::to_string(type) + std::to_string(counter), count);
}
int nvmlDeviceGetComputeRunningProcesses_v3(Device d, unsigned* count, Wide* entries) {
  return answer_pids(*d + ".pids", count, entries);
}
int nvmlDeviceGetGraphicsRunningProcesses_v2(Device d, unsigned* count, Wide* entries) {
  return answer_pids(*d + ".graphics_pids", count, entries);
}

int nvmlDeviceGetMigMode(Device d, unsigned* mode, unsigned* pending) {
  return answer(*d + ".mig", mode, pending);
}
int nvmlDeviceGetMaxMigDeviceCount(Device d, unsigned* count) { return answer(*d + ".slots", count); }
int nvmlDeviceGetGpuInstanceId(Device d, unsigned* id) { return answer(*d + ".instance", id); }
int nvmlDeviceGetMigDeviceHandleByIndex(Device d, unsigned slot, Device* slice) {
  *slice = handle_of(*d + "/" + std::to_string(slot));
  return nvmlDeviceGetGpuInstanceId(*slice, &slot) == kNotSupported ? 6 : 0;
}

int nvmlGpmQueryDeviceSupport(Device d, unsigned* words) {
  return words[0] == 1 ? answer(*d + ".gpm", words + 1) : 25;
}
int nvmlGpmSampleAlloc(Sample** sample) {
  *sample = new Sample;
  return 0;
}
int nvmlGpmSampleFree(Sample* sample) {
  delete sample;
  return 0;
}
int nvmlGpmSampleGet(Device d, Sample* sample) { return take_sample(*d, sample); }
/// Its metrics stand under "<card>:<instance>".
int nvmlGpmMigSampleGet(Device d, unsigned instance, Sample* sample) {
  return take_sample(*d + ":" + std::to_string(instance), sample);
}
int nvmlGpmMetricsGet(unsigned* words) {
  auto* const* samples = reinterpret_cast<Sample* const*>(words + 2);
  if (words[0] != 1 || samples[1]->time - samples[0]->time < std::chrono::milliseconds(100)) return 2;
  for (std::size_t i = 0; i < words[1]; ++i) {
    unsigned* metric = words + 6 + 10 * i;
    metric[1] = answer(samples[1]->device + ".gpm" + std::to_string(metric[0]),
                       reinterpret_cast<double*>(metric + 2));
  }
  return 0;
}

}  // extern "C"
