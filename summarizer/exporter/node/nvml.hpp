#pragma once
#include <array>

/// The part of NVIDIA's management library that is used, declared here so that the build needs no CUDA.
namespace jobsum::exporter::node::nvml {

using Status = int;
inline constexpr Status kSuccess = 0;
inline constexpr Status kNotSupported = 3;
inline constexpr Status kNotFound = 6;
inline constexpr Status kInsufficientSize = 7;
inline constexpr Status kFunctionNotFound = 13;

using Device = struct OpaqueDevice*;
using GpmSample = struct OpaqueSample*;
using Wide = unsigned long long;

inline constexpr unsigned kTextBytes = 96;

struct Memory {
  Wide total;
  Wide free;
  Wide used;
};

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct Process {
  unsigned pid;
  Wide used_memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct GpmSupport {
  unsigned version = 1;
  unsigned supported = 0;
};

struct GpmMetric {
  unsigned id;
  Status status;
  double value;
  std::array<char*, 3> names;
};

struct GpmQuery {
  unsigned version = 1;
  unsigned count = 0;
  GpmSample earlier = nullptr;
  GpmSample later = nullptr;
  /// NVML's array grows from release to release under one version. It had 333 entries in CUDA 13.2.
  std::array<GpmMetric, 1024> metrics{};
};

/// The first of those names that the library has, or null.
[[nodiscard]] void* find_symbol(void* library, const char* name, const char* other_name);

/// A function that the driver may lack.
template <typename... Arguments>
class Function {
 public:
  Function(void* library, const char* name, const char* other_name = nullptr)
      : address_(reinterpret_cast<Status (*)(Arguments...)>(find_symbol(library, name, other_name))) {}

  Status operator()(Arguments... arguments) const {
    return address_ != nullptr ? address_(arguments...) : kFunctionNotFound;
  }

 private:
  Status (*address_)(Arguments...);
};

using ListProcesses = Function<Device, unsigned*, Process*>;

/// Made from what dlopen returned.
struct Library {
  void* handle;

  Function<> init{handle, "nvmlInit_v2"};
  Function<> shutdown{handle, "nvmlShutdown"};
  Function<unsigned*> count{handle, "nvmlDeviceGetCount_v2"};
  Function<unsigned, Device*> device{handle, "nvmlDeviceGetHandleByIndex_v2"};
  Function<Device, unsigned*> minor_number{handle, "nvmlDeviceGetMinorNumber"};
  Function<Device, char*, unsigned> uuid{handle, "nvmlDeviceGetUUID"};
  Function<Device, char*, unsigned> name{handle, "nvmlDeviceGetName"};

  Function<Device, Memory*> memory{handle, "nvmlDeviceGetMemoryInfo"};
  Function<Device, Utilization*> utilization{handle, "nvmlDeviceGetUtilizationRates"};
  Function<Device, unsigned*> power{handle, "nvmlDeviceGetPowerUsage"};
  Function<Device, Wide*> energy{handle, "nvmlDeviceGetTotalEnergyConsumption"};
  Function<Device, unsigned, unsigned*> temperature{handle, "nvmlDeviceGetTemperature"};
  Function<Device, unsigned*> fan_speed{handle, "nvmlDeviceGetFanSpeed"};
  Function<Device, unsigned, unsigned*> clock{handle, "nvmlDeviceGetClockInfo"};
  Function<Device, Wide*> clock_reasons{handle, "nvmlDeviceGetCurrentClocksEventReasons",
                                        "nvmlDeviceGetCurrentClocksThrottleReasons"};
  Function<Device, unsigned, unsigned, Wide*> ecc_errors{handle, "nvmlDeviceGetTotalEccErrors"};

  // The two versions fill in the same structure, and more drivers have _v2.
  ListProcesses compute_processes{handle, "nvmlDeviceGetComputeRunningProcesses_v2",
                                  "nvmlDeviceGetComputeRunningProcesses_v3"};
  ListProcesses graphics_processes{handle, "nvmlDeviceGetGraphicsRunningProcesses_v2",
                                   "nvmlDeviceGetGraphicsRunningProcesses_v3"};
  ListProcesses mps_processes{handle, "nvmlDeviceGetMPSComputeRunningProcesses_v2",
                              "nvmlDeviceGetMPSComputeRunningProcesses_v3"};

  Function<Device, unsigned*, unsigned*> mig_mode{handle, "nvmlDeviceGetMigMode"};
  Function<Device, unsigned*> mig_slots{handle, "nvmlDeviceGetMaxMigDeviceCount"};
  Function<Device, unsigned, Device*> mig_device{handle, "nvmlDeviceGetMigDeviceHandleByIndex"};
  Function<Device, unsigned*> mig_instance{handle, "nvmlDeviceGetGpuInstanceId"};

  Function<Device, GpmSupport*> gpm_support{handle, "nvmlGpmQueryDeviceSupport"};
  Function<GpmSample*> gpm_allocate{handle, "nvmlGpmSampleAlloc"};
  Function<GpmSample> gpm_free{handle, "nvmlGpmSampleFree"};
  Function<Device, GpmSample> gpm_sample{handle, "nvmlGpmSampleGet"};
  Function<Device, unsigned, GpmSample> gpm_mig_sample{handle, "nvmlGpmMigSampleGet"};
  Function<GpmQuery*> gpm_metrics{handle, "nvmlGpmMetricsGet"};
};

}  // namespace jobsum::exporter::node::nvml
