#include "jobsum/pipeline/markers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "jobsum/core/text.hpp"
#include "jobsum/log/log.hpp"

namespace jobsum {
namespace {

constexpr auto kPatience = 1h;
/// An older run with the job's id is another job's, or was dealt with long ago.
constexpr auto kLongestEpilogDelay = 24h;

/// The epilog can run before the end reaches slurmdbd, and on a node that a running job has given up.
bool may_yet_end(const Run& run, const Marker& marker) {
  return !run.end && run.start.value_or(Time{}) <= marker.left_at;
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

void settle_markers(std::span<const Marker> markers, JobStore& store, SampleSource& source,
                    const Policy& policy, Complaints& complaints, Instant now) {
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
  for (Run& run : store.find(ids)) {
    if (!latest.contains(run.id)) continue;
    const Marker& marker = *latest.at(run.id);
    if (may_yet_end(run, marker)) settled[run.id] = false;
    if (run.end > marker.left_at - kLongestEpilogDelay) ended.push_back(std::move(run));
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
