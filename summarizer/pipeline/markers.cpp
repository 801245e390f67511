#include "jobsum/pipeline/markers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "jobsum/core/text.hpp"
#include "jobsum/log/log.hpp"

namespace jobsum {
namespace {

constexpr auto kPatience = 1h;
/// An older run with the job's id is another job's, or was dealt with long ago.
constexpr auto kLongestEpilogDelay = 24h;
constexpr auto kEpilogSkew = 2s;

/// The epilog can run before the end, or even the start, reaches slurmdbd, and on a node that a running job
/// has given up. A requeued job's next run is submitted once the epilog is over.
bool may_yet_end(const Run& run, const Marker& marker, bool requeued) {
  if (run.start) return !run.end && *run.start <= marker.left_at;
  return !run.end && !(requeued && run.submit >= marker.left_at - kEpilogSkew);
}

/// The node whose epilog leaves the marker for a run: its first, or the first that a resize took away.
std::string_view elected_node(const Run& run, const Run* next) {
  if (run.state == State::resizing && next != nullptr) {
    const std::set<std::string_view> kept(next->nodes.begin(), next->nodes.end());
    const auto gone =
        std::ranges::find_if(run.nodes, [&](const std::string& name) { return !kept.contains(name); });
    if (gone != run.nodes.end()) return *gone;
  }
  return run.nodes.front();
}

/// One job's runs, without those that another node has been elected for and has not yet given up. Two nodes'
/// workers share a turn, so they must not write the same record.
std::vector<Run> left_to(const std::string& node, std::vector<Run> runs, Instant now) {
  if (runs.size() == 1) return runs;
  std::ranges::sort(runs, {}, &Run::age);
  std::vector<Run> own;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const bool open_to_all = runs[i].nodes.empty() || (runs[i].end && *runs[i].end + kPatience < now);
    if (open_to_all || elected_node(runs[i], i + 1 < runs.size() ? &runs[i + 1] : nullptr) == node)
      own.push_back(std::move(runs[i]));
  }
  return own;
}

}  // namespace

std::vector<Marker> live_markers(const std::filesystem::path& folder, Instant now) {
  std::vector<Marker> markers;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const auto id = parse_number<std::uint32_t>(entry.path().stem().string());
    const std::string extension = entry.path().extension().string();
    const auto time = parse_number<std::uint32_t>(extension.empty() ? "" : extension.substr(1));
    if (!id || !time) continue;
    const Marker marker{entry.path(), *id, Time(Seconds(*time))};
    if (marker.left_at + kPatience > now) {
      markers.push_back(marker);
    } else if (std::filesystem::remove(marker.file)) {
      log::warning(fmt::format(
          "job {0}: no longer waiting for it; if it has no summary, `jobsum backfill --jobs {0}` stores one",
          *id));
    }
  }
  return markers;
}

void settle_markers(std::span<const Marker> markers, const std::string& node, JobStore& store,
                    SampleSource& source, const Policy& policy, Complaints& complaints, Instant now) {
  std::map<std::uint32_t, const Marker*> latest;
  for (const Marker& marker : markers) {
    const Marker*& known = latest[marker.job_id];
    if (known == nullptr || known->left_at < marker.left_at) known = &marker;
  }
  std::vector<JobId> ids;
  std::ranges::transform(latest, std::back_inserter(ids),
                         [](const auto& entry) { return JobId{entry.first}; });

  std::map<std::uint32_t, bool> settled;
  std::vector<Run> ended;
  std::map<std::uint32_t, std::vector<Run>> by_job;
  for (Run& run : store.find(ids)) {
    if (latest.contains(run.id)) by_job[run.id].push_back(std::move(run));
  }
  for (auto& [id, runs] : by_job) {
    const Marker& marker = *latest.at(id);
    const auto is_recent = [&](const Run& run) { return run.end > marker.left_at - kLongestEpilogDelay; };
    const bool requeued = std::ranges::any_of(runs, is_recent);
    for (Run& run : left_to(node, std::move(runs), now)) {
      if (may_yet_end(run, marker, requeued)) settled[id] = false;
      if (is_recent(run)) ended.push_back(std::move(run));
    }
  }
  std::vector<Verdict> verdicts = judge(std::move(ended), source, policy, now);
  carry_out(verdicts, store);
  for (const Verdict& verdict : verdicts) {
    complaints.say(verdict.complaint(), now);
    bool& done = settled.try_emplace(verdict.run.id, true).first->second;
    done = done && verdict.outcome != Outcome::failed && verdict.outcome != Outcome::waiting;
  }
  for (const Marker& marker : markers) {
    if (settled[marker.job_id]) std::filesystem::remove(marker.file);
  }
}

}  // namespace jobsum
