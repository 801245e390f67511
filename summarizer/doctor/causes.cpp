#include "causes.hpp"

#include <algorithm>
#include <array>

namespace jobsum::doctor {

std::optional<Result> unscraped(const Targets& targets, DeviceKind kind, const std::string& cluster) {
  const std::string_view exporter = kind == DeviceKind::gpu ? "GPU exporter" : "exporter";
  std::vector<std::string> causes;
  Result result{Status::failed, {}};
  if (!targets.down.empty()) {
    std::vector<std::string> instances;
    for (const auto& [node, own] : targets.down) instances.push_back(own.front());
    causes.push_back(fmt::format("the target is down at {}", some_of(instances)));
    result.fix = fmt::format("start the {} there, and open its port to Prometheus", exporter);
    result.lines.push_back(fmt::format("curl http://{}/metrics", instances.front()));
  }
  if (!targets.absent.empty()) {
    causes.push_back(fmt::format("Prometheus has no target for {}{}", some_of(targets.absent),
                                 targets.strangers.empty() ? ""
                                                           : fmt::format(" (Slurm knows no node as {})",
                                                                         some_of(targets.strangers, 3))));
    result.fix += fmt::format(
        "{}add each node's {} to static_configs in prometheus.yml, under its Slurm name, and reload",
        result.fix.empty() ? "" : "; ", exporter);
    result.lines.push_back(fmt::format(R"(- {{targets: ["{}:{}"], labels: {{cluster: {}}}}})",
                                       targets.absent.front(), kind == DeviceKind::gpu ? 9445 : 9306,
                                       cluster));
  }
  if (causes.empty()) return std::nullopt;
  result.seen = fmt::format("not scraped: {}", fmt::join(causes, "; "));
  return result;
}

Result no_gpu_ownership(const std::string& seen, const Dialect& dialect) {
  Result result{Status::failed, seen + "; no ownership mapping ties the GPUs to the job",
                "have a prolog tell the exporter which job holds each GPU, and an epilog take that back"};
  if (dialect.name.starts_with("princeton")) {
    result.fix =
        "have jobsum's GPU plugin tell the exporter: put this in plugstack.conf on the GPU nodes, with the "
        "plugin's whole path unless it is in Slurm's folder";
    result.lines = {"optional spank_jobsum_gpus.so"};
  } else if (dialect.name == "dcgm") {
    result.lines = {
        "dcgm-exporter --hpc-job-mapping-dir=/run/dcgm-jobs",
        R"(for gpu in ${CUDA_VISIBLE_DEVICES//,/ }; do echo "$SLURM_JOB_ID" >>/run/dcgm-jobs/$gpu; done)"};
  }
  return result;
}

bool makes_cgroups(const slurm::Controller& controller) {
  return std::ranges::any_of(std::array{"TaskPlugin", "JobAcctGatherType"}, [&](const char* name) {
    return controller.setting(name).find("cgroup") != std::string::npos;
  });
}

std::string cgroup_settings(const slurm::Controller& controller) {
  std::vector<std::string> parts;
  std::ranges::transform(std::array{"TaskPlugin", "ProctrackType", "JobAcctGatherType"},
                         std::back_inserter(parts), [&](const char* name) {
                           const std::string value = controller.setting(name);
                           return fmt::format("{}={}", name, value.empty() ? "none" : value);
                         });
  return fmt::format("{}", fmt::join(parts, ", "));
}

Result turn_on_cgroups(Status status, std::string seen) {
  return {status,
          std::move(seen),
          "set these in slurm.conf, and restart Slurm's daemons",
          {"TaskPlugin=task/affinity,task/cgroup", "ProctrackType=proctrack/cgroup",
           "JobAcctGatherType=jobacct_gather/cgroup"}};
}

}  // namespace jobsum::doctor
