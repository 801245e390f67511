#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "causes.hpp"
#include "checks.hpp"
#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/core/user.hpp"

namespace jobsum::doctor {
namespace {

using Kind = js1::Comment::Kind;

constexpr std::size_t kEnoughRuns = 200;
/// Below this share of summaries, something is being missed.
constexpr double kHealthyShare = 0.9;

bool calls_jobstats(std::istream& script) {
  for (std::string line; std::getline(script, line);) {
    if (line.substr(0, line.find('#')).find("jobstats") != std::string::npos) return true;
  }
  return false;
}

}  // namespace

std::vector<Run> recent_runs(JobStore& store) {
  const Instant now = current_time();
  std::vector<Run> runs;
  Instant until = now + 1min;
  for (Milliseconds back = 12min; back <= 7 * 24h && runs.size() < kEnoughRuns;
       until = now - back, back *= 5) {
    for (Run& run : store.ended_in({now - back, until})) {
      if (run.start) runs.push_back(std::move(run));
    }
  }
  std::ranges::sort(runs, std::ranges::greater(), &Run::end);
  return runs;
}

Result check_cgroups(const slurm::Controller& controller, bool has_job_series) {
  if (makes_cgroups(controller)) return {Status::ok, cgroup_settings(controller)};
  if (has_job_series)
    return {Status::ok, "Slurm makes none, but the exporter does without: " + cgroup_settings(controller)};
  return turn_on_cgroups(Status::warning,
                         "Slurm makes none for an exporter to read: " + cgroup_settings(controller));
}

Result check_right_to_write(const std::string& cluster) {
  const std::string user = user_name(geteuid());
  if (slurm::may_write_comments(cluster)) return {Status::ok, fmt::format("{} may store summaries", user)};
  return {Status::skipped, fmt::format("{} is not an operator, so a backfill or worker run by {} stores "
                                       "nothing; root and SlurmUser need no such right",
                                       user, user)};
}

std::string privacy_note(const std::string& cluster) {
  const slurm::DaemonSettings settings = slurm::survey_slurmdbd();
  const auto privacy = settings.find("PrivateData");
  const bool known = privacy != settings.end();
  if ((known && privacy->second.find("jobs") == std::string::npos) || slurm::may_write_comments(cluster))
    return "";
  return fmt::format("PrivateData=jobs in slurmdbd.conf{} hides other users' jobs from you",
                     known ? "" : ", if it is set,");
}

Result check_summaries(std::span<const Run> recent, Milliseconds wait_for_samples) {
  const auto kind_of = [](const Run& run) { return js1::Comment(run.comment).kind; };
  std::map<Kind, int> counts;
  const Instant settled = current_time() - wait_for_samples;
  for (const Run& run : recent) {
    if (!run.comment.empty() || *run.end < settled) ++counts[kind_of(run)];
  }
  const int stored = counts[Kind::summary] + counts[Kind::short_run];
  const int ours = stored + counts[Kind::no_data] + counts[Kind::empty];
  if (ours == 0) return {Status::skipped, "no run has ended lately that should have one by now"};
  Result result{
      Status::ok,
      fmt::format(
          "of the ended runs, {} of the last {} have one ({}%); {} had no data, and {} have nothing stored",
          stored, ours, 100 * stored / ours, counts[Kind::no_data], counts[Kind::empty])};
  if (counts[Kind::empty] > (1 - kHealthyShare) * ours) {
    result.status = counts[Kind::empty] == ours ? Status::failed : Status::warning;
    result.fix = "mend the checks above and read the worker's log; then store what was missed";
    result.lines = {"jobsum backfill"};
  } else if (stored < kHealthyShare * ours) {
    result.status = Status::warning;
    result.fix = "ask why one of them had no data";
    const auto example = std::ranges::find(recent, Kind::no_data, kind_of);
    result.lines = {"jobsum doctor " + to_string(example->public_id)};
  }
  return result;
}

Result check_other_comments(std::span<const Run> recent) {
  std::vector<const Run*> others;
  for (const Run& run : recent) {
    if (js1::Comment(run.comment).is_foreign()) others.push_back(&run);
  }
  if (others.empty()) return {Status::ok, "no other tool uses AdminComment"};
  return {
      Status::warning,
      fmt::format("{} of the last {} runs hold someone else's, such as job {}: {}", others.size(),
                  recent.size(), to_string(others.front()->public_id), excerpt(others.front()->comment, 40)),
      "they get no summary; to store one that keeps the text inside it, add to jobsum.toml",
      {"[store]", "replace_foreign_comments = true"}};
}

Result check_jobstats_epilog(const slurm::Controller& controller) {
  Result result{Status::ok, "none is active"};
  // From 24.05 there can be several, as EpilogSlurmctld[0] and so on.
  for (const auto& [name, value] : controller.settings) {
    if (!name.starts_with("EpilogSlurmctld") || !value.starts_with('/')) continue;
    std::ifstream script(value);
    if (!script) result = {Status::skipped, fmt::format("cannot read {} on this host", value)};
    if (calls_jobstats(script)) {
      return {Status::warning,
              fmt::format("{} runs jobstats, which overwrites jobsum's summaries", value),
              "take jobstats out of that script; or remove this line from slurm.conf, and run `scontrol "
              "reconfigure`",
              {"EpilogSlurmctld=" + value}};
    }
  }
  return result;
}

Result check_txn_table() {
  const std::string purge = slurm::survey_slurmdbd()["PurgeTXNAfter"];
  if (purge.empty()) return {Status::skipped, "slurmdbd does not tell PurgeTXNAfter"};
  if (purge != "NONE") return {Status::ok, "purged after " + purge};
  return {Status::warning,
          "slurmdbd copies each summary into it, and never purges it",
          "set this in slurmdbd.conf, and restart slurmdbd",
          {"PurgeTXNAfter=3months"}};
}

}  // namespace jobsum::doctor
