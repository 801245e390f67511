#pragma once
#include <filesystem>
#include <vector>

#include "jobsum/pipeline/complaints.hpp"
#include "jobsum/pipeline/verdict.hpp"

namespace jobsum {

/// A file named "<job id>.<Unix time>", which the SPANK plugin leaves when a job's epilog runs.
struct Marker {
  std::filesystem::path file;
  std::uint32_t job_id = 0;
  Time left_at;
};

/// The folder's markers. Those that have waited for an hour are removed instead, with a warning.
[[nodiscard]] std::vector<Marker> live_markers(const std::filesystem::path& folder, Instant now);

/// Stores what it can for the marked jobs, and removes the markers of those that need no more. Of a requeued
/// or resized job it leaves alone the runs that another node's worker may be writing. Throws Outage.
void settle_markers(std::span<const Marker> markers, const std::string& node, JobStore& store,
                    SampleSource& source, const Policy& policy, Complaints& complaints, Instant now);

}  // namespace jobsum
