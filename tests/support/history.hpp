#pragma once
#include <string>

#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace jobsum::test {

/// A generated history in the sandbox, which it first empties of job records.
class History {
 public:
  /// The options are those of `scripts/sandbox history`.
  History(const Sandbox& sandbox, const Words& options);

  /// Backfills both of its clusters, and returns the closing counts.
  std::string backfill(const Words& options = {}) const;  // NOLINT(modernize-use-nodiscard)
  /// Whether every run holds its true summary or marker, in a shape that other tools read.
  [[nodiscard]] boost::test_tools::assertion_result is_stored() const;
  /// Stored CPU time against the true counter for runs of one to five minutes: the mean error, without its
  /// sign.
  [[nodiscard]] double cpu_error_of_brief_runs() const;
  void erase_comments() const;
  /// A checksum of all job records, with or without their comments.
  [[nodiscard]] std::string fingerprint(bool with_comments) const;

 private:
  [[nodiscard]] std::map<std::string, std::string> comments() const;

  const Sandbox& sandbox_;
  std::string truths_;
};

}  // namespace jobsum::test
