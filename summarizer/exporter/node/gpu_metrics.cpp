#include "gpu_metrics.hpp"

namespace jobsum::exporter::node {
namespace {

constexpr Metric kDriverUp{"jobsum_nvml_up", "1 if NVML answered, 0 if it is installed and did not."};
constexpr Metric kCards{"nvidia_gpu_num_devices", "Cards in the node."};
constexpr Metric kLastError{"nvidia_gpu_last_error",
                            "NVML's code for the last call that failed in this scrape."};
constexpr Metric kJobId{"nvidia_gpu_jobId", "The id of the job that holds it."};
constexpr Metric kJobUid{"nvidia_gpu_jobUid", "The user id of the job that holds it."};

void add_values(const GpuValues& values, const Labels& labels, Snapshot& snapshot) {
  for (const GpuValue& each : values) snapshot.add(each.metric, joined(labels, each.labels), each.value);
}

void add_gpu(const Gpu& gpu, const std::vector<GpuClaim>& owners, Snapshot& snapshot) {
  Labels labels{
      {"ordinal", gpu.ordinal}, {"minor_number", gpu.minor_number}, {"uuid", gpu.uuid}, {"name", gpu.name}};
  add_values(gpu.ecc_errors, labels, snapshot);
  labels.emplace_back("GPU_I_ID", gpu.instance);
  snapshot.add(kLastError, labels, gpu.last_error);
  if (owners.empty()) add_values(gpu.values, joined(labels, {{"jobid", ""}, {"userid", ""}}), snapshot);
  for (const auto& [job, uid] : owners) {
    const Labels held =
        joined(labels, {{"jobid", std::to_string(job)}, {"userid", uid ? std::to_string(*uid) : ""}});
    add_values(gpu.values, held, snapshot);
    snapshot.add(kJobId, held, job);
    snapshot.add(kJobUid, held, uid);
  }
}

}  // namespace

void add_gpu_metrics(const GpuSurvey& survey, const std::vector<std::vector<GpuClaim>>& owners,
                     Snapshot& snapshot) {
  if (survey.driver == GpuSurvey::Driver::absent) return;
  const bool working = survey.driver == GpuSurvey::Driver::working;
  snapshot.add(kDriverUp, {}, working ? 1 : 0);
  if (working) snapshot.add(kCards, {}, survey.cards);
  for (std::size_t i = 0; i < survey.gpus.size(); ++i) add_gpu(survey.gpus[i], owners.at(i), snapshot);
}

}  // namespace jobsum::exporter::node
