#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "counting/cache.hpp"
#include "counting/census.hpp"
#include "counting/sdiag.hpp"
#include "jobsum/core/error.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/core/user.hpp"
#include "jobsum/exporter/program.hpp"
#include "jobsum/log/log.hpp"
#include "jobsum/slurm/local_cluster.hpp"
#include "jobsum/slurm/survey.hpp"

namespace jobsum::exporter {
namespace {

struct Switch {
  const char* flag;
  const char* variable;
  bool Detail::*field;
  const char* help;
};

/// The variables are yaspex's, but for the first: it always shows job names.
constexpr std::array kSwitches{
    Switch{"--label.job-name", "METRIC_LABEL_JOB_NAME", &Detail::job_name, "Label job metrics with `name`"},
    Switch{"--label.user", "METRIC_LABEL_USER_ID", &Detail::user, "Label job metrics with `user`"},
    Switch{"--label.job-id", "METRIC_LABEL_JOB_ID", &Detail::job_id, "Label job metrics with `id`"},
    Switch{"--label.node-name", "METRIC_LABEL_NODE_NAME", &Detail::node_name,
           "Label node metrics with `name`"},
    Switch{"--label.node-arch", "METRIC_LABEL_NODE_ARCH", &Detail::node_arch,
           "Label node metrics with `arch`"},
    Switch{"--include-zeros", "METRIC_VALUE_NULL", &Detail::zeros,
           "Keep nodes' CPU and memory series that are 0"},
};

bool is_included(const char* variable) {
  const char* text = std::getenv(variable);
  const std::string value = lower_case(text != nullptr ? text : "");
  if (value.empty() || value == "ignore") return false;
  if (value == "include") return true;
  throw UsageError(fmt::format("{} is \"{}\"", variable, excerpt(text)), Hint{"set it to include or ignore"});
}

void add_duration(CLI::App& app, const std::string& flag, Milliseconds& duration, const std::string& help) {
  const auto read = [&duration, flag](const std::string& text) {
    const std::optional<Milliseconds> given = parse_duration(text);
    if (!given || *given <= 0ms) {
      throw UsageError(fmt::format("{} cannot be \"{}\"", flag, excerpt(text)),
                       Hint{"give a length of time above zero, such as 500ms, 30s or 2m"});
    }
    duration = *given;
  };
  app.add_option_function<std::string>(flag, read, help)
      ->type_name("DURATION")
      ->default_str(fmt::format("{}s", to_seconds(duration)));
}

void add_cluster_flags(CLI::App& app, Detail& detail, Cache::Timing& timing) {
  add_duration(app, "--slurm.cache-period", timing.period,
               "How long one load from slurmctld serves all scrapes");
  add_duration(app, "--slurm.timeout", timing.timeout,
               "How long to wait for slurmctld before answering slurm_up 0");
  for (const Switch& each : kSwitches) {
    detail.*each.field = is_included(each.variable);
    app.add_flag(each.flag, detail.*each.field, fmt::format("{}; or {}=include", each.help, each.variable));
  }
}

/// One load after another.
class Loader {
 public:
  explicit Loader(const Detail& detail) : detail_(detail) {}

  Totals operator()() {
    const auto began = std::chrono::steady_clock::now();
    const slurm::ClusterState state = slurm::load_cluster_state();
    const bool hidden = !state.jobs || !state.nodes || !state.partitions;
    if (hidden && !was_hidden_) {
      log::warning(
          fmt::format("PrivateData hides data from user {}, so its metrics are left out; run as SlurmUser or "
                      "as a user with AdminLevel=Operator",
                      user_name(geteuid())));
    }
    was_hidden_ = hidden;
    Totals totals = take_census(state, detail_);
    sdiag_.count(totals, state.statistics);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    totals.add({}, {{{"slurm_exporter_load_duration_seconds", "How long this load from slurmctld took."},
                     took.count()}});
    return totals;
  }

 private:
  Detail detail_;
  Sdiag sdiag_;
  bool was_hidden_ = false;
};

Collect start_collecting(const Detail& detail, const Cache::Timing& timing) {
  const Label cluster("cluster", slurm::configured_cluster().name);
  return [cluster, cache = std::make_shared<Cache>(Loader(detail), timing)](Snapshot& snapshot) {
    const Totals* totals = cache->get();
    snapshot.add({"slurm_up", "1 if slurmctld answered. At 0 there are no other metrics."}, {cluster},
                 totals != nullptr ? 1 : 0);
    if (totals != nullptr) totals->write(snapshot, cluster);
  };
}

}  // namespace
}  // namespace jobsum::exporter

int main(int argc, char** argv) {
  namespace exporter = jobsum::exporter;
  exporter::Detail detail;
  exporter::Cache::Timing timing;
  return exporter::run({.name = "jobsum-cluster-exporter",
                        .description = "Serves Slurm's queue, nodes and scheduler statistics to Prometheus.",
                        .default_port = 10080,
                        .add_flags = [&](CLI::App& app) { exporter::add_cluster_flags(app, detail, timing); },
                        .start = [&] { return exporter::start_collecting(detail, timing); },
                        .version_note = "for Slurm " + jobsum::slurm::built_for_release()},
                       argc, argv);
}
