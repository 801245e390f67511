#include "causes.hpp"
#include "checks.hpp"
#include "jobsum/core/text.hpp"

namespace jobsum::doctor {

std::vector<Check> check_cluster(const ConfigLocation& config) {
  Findings findings;
  const std::string& cluster = slurm::local_cluster().name;
  std::optional<Settings> settings;
  findings.add("configuration", [&] { return check_configuration(config, settings); });

  slurm::Controller controller;
  const bool ctld = findings.add("slurmctld", [&] {
    controller = slurm::survey_controller();
    return Result{Status::ok, fmt::format("Slurm {}, cluster {}", controller.release, cluster)};
  });
  std::vector<Run> recent;
  const bool dbd = findings.add("slurmdbd", [&] {
    slurm::Accounting store(cluster);
    recent = recent_runs(store);
    const std::string privacy = privacy_note(cluster);
    return Result{Status::ok,
                  fmt::format("{}{}{}", count_text(static_cast<double>(recent.size()), "recent run"),
                              privacy.empty() ? "" : "; ", privacy)};
  });

  std::optional<Metrics> metrics;
  if (settings) metrics.emplace(*settings, cluster);
  const bool server = findings.add_if(settings.has_value(), "the configuration", "prometheus",
                                      [&] { return check_server(*metrics); });
  const auto with_server = [&](const char* name, bool needs_slurm, const std::function<Result()>& check) {
    return findings.add_if(server && (!needs_slurm || (ctld && dbd)), server ? "Slurm" : "Prometheus", name,
                           check);
  };
  with_server("clock", false, [&] { return check_clock(*metrics); });
  with_server("retention", false, [&] { return check_retention(*metrics, recent); });
  with_server("remote read", false, [&] { return check_remote_read(*metrics); });
  with_server("scrape interval", true, [&] { return check_interval(*metrics); });
  const bool job_series = with_server("dialects", false, [&] { return check_dialects(*metrics); });
  with_server("cluster label", true, [&] { return check_cluster_label(*metrics, controller); });
  with_server("nodes", true, [&] { return check_nodes(*metrics, controller); });
  with_server("job series", true, [&] { return check_job_series(*metrics, recent, controller); });
  with_server("GPU series", true, [&] { return check_gpu_series(*metrics, recent, controller); });

  // Some exporters do without cgroups, so their lack counts only where nothing else explains missing series.
  const bool can_judge = job_series || (server && !findings.any_failed()) || makes_cgroups(controller);
  findings.add_if(ctld && can_judge, ctld ? "the checks above to pass" : "slurmctld", "cgroups",
                  [&] { return check_cgroups(controller, job_series); });
  findings.add_if(ctld && dbd, "Slurm", "TRES",
                  [&] { return check_tres(server ? &*metrics : nullptr, controller); });
  findings.add_if(dbd, "slurmdbd", "right to write", [&] { return check_right_to_write(cluster); });
  findings.add_if(ctld, "slurmctld", "trigger", [&] { return check_trigger(controller, recent); });
  findings.add_if(dbd, "slurmdbd", "summaries", [&] {
    return check_summaries(recent, settings.value_or(Settings()).store.wait_for_samples);
  });
  findings.add_if(dbd, "slurmdbd", "other comments", [&] { return check_other_comments(recent); });
  findings.add_if(ctld, "slurmctld", "jobstats epilog", [&] { return check_jobstats_epilog(controller); });
  findings.add_if(dbd, "slurmdbd", "txn_table", check_txn_table);
  return findings.take();
}

}  // namespace jobsum::doctor
