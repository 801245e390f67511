#pragma once
#include <array>
#include <span>
#include <string>
#include <vector>

#include "jobsum/core/ports.hpp"

// The rules for what is stored, which docs/format.md states.
namespace jobsum {

struct Policy {
  Milliseconds scrape_interval = 30s;
  Milliseconds wait_for_samples = 10min;
  bool replace_foreign_comments = false;
  /// Replace a summary by one that covers as much, and a damaged one.
  bool force = false;
};

enum class Outcome : std::uint8_t {
  stored,
  short_run,
  no_data,
  already_stored,
  foreign,
  failed,
  waiting,
  never_ran
};

struct Verdict {
  Run run;
  Outcome outcome = Outcome::failed;
  /// Empty if there is nothing to write.
  std::string new_comment;
  /// Why it failed.
  std::string problem;
  /// It failed because a server did.
  bool outage = false;

  /// What people should be told of a run that failed or has someone else's comment; otherwise empty.
  [[nodiscard]] std::string complaint() const;
};

/// Whether the run's comment leaves room for a better one.
[[nodiscard]] bool may_improve(const Run& run, const Policy& policy);
/// Works out what each ended run should hold. It writes nothing, and reports failures in the verdicts.
[[nodiscard]] std::vector<Verdict> judge(std::vector<Run> runs, SampleSource& source, const Policy& policy,
                                         Instant now);
/// Writes the new comments, and corrects the verdicts by what happened. Returns false if the store had an
/// outage.
bool carry_out(std::span<Verdict> verdicts, JobStore& store);

class Tally {
 public:
  void add(std::span<const Verdict> verdicts);
  [[nodiscard]] long operator[](Outcome outcome) const {
    return counts_.at(static_cast<std::size_t>(outcome));
  }
  [[nodiscard]] long total() const;
  /// "12 stored, 3 short, ..."
  [[nodiscard]] std::string to_string() const;

 private:
  std::array<long, 8> counts_{};
};

}  // namespace jobsum
