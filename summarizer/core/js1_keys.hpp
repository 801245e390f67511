#pragma once
#include <array>

#include "jobsum/core/summary.hpp"

// The document's keys, for both the writer and the reader.
namespace jobsum::js1 {

inline constexpr int kVersion = 1;

template <typename Owner, typename Value = Figure>
struct Key {
  const char* name;
  Value Owner::*field;
  /// jobstats has it too. The others are extras, which stand only under "jobsum".
  bool classic = false;
};

inline constexpr std::array<Key<Node>, 8> kNodeKeys{{
    {"total_memory", &Node::total_memory_bytes, true},
    {"used_memory", &Node::used_memory_bytes, true},
    {"total_time", &Node::cpu_seconds, true},
    {"cpus", &Node::cpus, true},
    {"measured_time", &Node::measured_cpu_seconds},
    {"coverage", &Node::coverage},
    {"peak_memory", &Node::peak_memory_bytes},
    {"oom_kills", &Node::oom_kills},
}};

inline constexpr std::array<Key<Gpu>, 8> kGpuKeys{{
    {"gpu_total_memory", &Gpu::total_memory_bytes, true},
    {"gpu_used_memory", &Gpu::used_memory_bytes, true},
    {"gpu_utilization", &Gpu::utilization_percent, true},
    {"gpu_idle", &Gpu::idle_percent},
    {"gpu_idle_end", &Gpu::idle_at_end_seconds},
    {"gpu_energy", &Gpu::energy_joules},
    {"gpu_sm", &Gpu::sm_activity_percent},
    {"gpu_coverage", &Gpu::coverage},
}};
inline constexpr const char* kModelKey = "gpu_model";

inline constexpr std::array<Key<Totals>, 15> kTotalsKeys{{
    {"nodes", &Totals::nodes},
    {"gpus", &Totals::gpus},
    {"cpus", &Totals::cpus},
    {"total_time", &Totals::cpu_seconds},
    {"total_memory", &Totals::total_memory_bytes},
    {"used_memory", &Totals::used_memory_bytes},
    {"peak_memory", &Totals::peak_memory_bytes},
    {"oom_kills", &Totals::oom_kills},
    {"gpu_utilization", &Totals::gpu_utilization_percent},
    {"gpu_total_memory", &Totals::gpu_total_memory_bytes},
    {"gpu_used_memory", &Totals::gpu_used_memory_bytes},
    {"gpu_idle", &Totals::gpu_idle_percent},
    {"gpu_idle_end", &Totals::gpu_idle_at_end_seconds},
    {"gpu_energy", &Totals::gpu_energy_joules},
    {"gpu_sm", &Totals::gpu_sm_activity_percent},
}};

inline constexpr std::array<Key<Timeline, std::vector<Figure>>, 4> kTimelineKeys{{
    {"cpu", &Timeline::cpu},
    {"memory", &Timeline::memory},
    {"gpu", &Timeline::gpu},
    {"gpu_memory", &Timeline::gpu_memory},
}};

}  // namespace jobsum::js1
