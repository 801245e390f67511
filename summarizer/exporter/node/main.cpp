#include <CLI/CLI.hpp>

#include <ctime>

#include "cgroup_metrics.hpp"
#include "gpu_metrics.hpp"
#include "gpu_owners.hpp"
#include "jobsum/exporter/program.hpp"

namespace jobsum::exporter::node {
namespace {

struct Options {
  TreeOptions tree;
  CgroupDetail detail;
  DriverOptions driver;
  std::string proc = "/proc";
  std::string ownership_folder{kGpuOwnershipFolder};
  bool without_gpus = false;
  bool without_own_metrics = false;
};

void add_flags(CLI::App& app, Options& options) {
  const auto add_folder = [&](const std::string& flag, std::string& path, const std::string& help) {
    return app.add_option(flag, path, help)->type_name("DIR")->capture_default_str();
  };
  add_folder("--path.cgroup.root", options.tree.root, "Where the cgroups are mounted");
  add_folder("--path.slurmstepd.scope", options.tree.scope,
             "On cgroup v2, read only this scope below the root");
  add_folder("--path.proc.root", options.proc, "Where the host's /proc is mounted")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
  add_folder("--path.gpustat", options.ownership_folder, "The files that say which job holds each GPU");
  app.add_option("--path.nvml", options.driver.library, "NVIDIA's library, if the loader does not find it")
      ->type_name("FILE")
      ->check(CLI::Validator(CLI::ExistingFile).description(""));
  app.add_option("--slurm.node", options.tree.node,
                 "On a host with several slurmd, read only this node's jobs")
      ->type_name("NAME");
  app.add_flag("--collect.fullslurm", options.detail.steps, "Export each step and task too");
  app.add_flag("--collect.username", options.detail.user_names, "Export each job's user name");
  app.add_flag("--disable.gpu", options.without_gpus, "Leave NVML alone");
  app.add_flag_callback(
      "--disable.gpm", [&] { options.driver.profile = false; }, "Take no profiling metrics");
  app.add_flag("--web.disable-exporter-metrics", options.without_own_metrics, "Leave out process_*");

  // Unit files that were written for Princeton's exporters may have these.
  for (const char* flag : {"--config.paths", "--log.format"})
    app.add_option(flag, "Has no effect")->type_name("TEXT");
  for (const char* flag :
       {"--no-collect.fullslurm", "--no-collect.username", "--no-web.disable-exporter-metrics"})
    app.add_flag(flag)->group("");
}

void add_own_metrics(Snapshot& snapshot) {
  constexpr Metric kCpu{"process_cpu_seconds_total", "The exporter's CPU time.", Metric::Type::counter};
  constexpr Metric kResident{"process_resident_memory_bytes", "The exporter's resident memory."};
  snapshot.add(kCpu, {}, static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  if (const Reading kib = field(Folder("/proc/self").read("status"), "VmRSS:"))
    snapshot.add(kResident, {}, *kib * 1024);
}

class NodeCollector {
 public:
  explicit NodeCollector(const Options& options)
      : options_(options),
        cgroups_(options.detail),
        driver_(options.driver),
        owners_(options.ownership_folder) {
    const CgroupTree must_be_there(options.tree);
  }

  void collect(Snapshot& snapshot) {
    const CgroupTree tree(options_.tree);
    const Folder proc(options_.proc);
    identities_.forget_ended(tree);
    // These first: Prometheus stamps every sample with the scrape's start, and NVML can be slow.
    cgroups_.add(tree, proc, identities_, snapshot);
    if (!options_.without_gpus) {
      const GpuSurvey survey = driver_.survey();
      std::vector<std::vector<GpuClaim>> owners;
      if (!survey.gpus.empty()) owners = owners_.find(survey.gpus, LiveJobs(tree, proc, identities_));
      add_gpu_metrics(survey, owners, snapshot);
    }
    if (!options_.without_own_metrics) add_own_metrics(snapshot);
  }

 private:
  Options options_;
  JobIdentities identities_;
  CgroupMetrics cgroups_;
  GpuDriver driver_;
  GpuOwners owners_;
};

}  // namespace
}  // namespace jobsum::exporter::node

int main(int argc, char** argv) {
  using namespace jobsum::exporter;
  node::Options options;
  const auto start = [&]() -> Collect {
    return [collector = std::make_shared<node::NodeCollector>(options)](Snapshot& snapshot) {
      collector->collect(snapshot);
    };
  };
  return run({"jobsum-node-exporter", "Exports the CPU, memory and GPU use of this node's Slurm jobs.", 9306,
              [&](CLI::App& app) { node::add_flags(app, options); }, start},
             argc, argv);
}
