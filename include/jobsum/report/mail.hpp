#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobsum/core/run.hpp"
#include "jobsum/report/document.hpp"

namespace jobsum::report {

struct Envelope {
  /// Empty to leave it to sendmail.
  std::string from;
  std::vector<std::string> recipients;
  std::string subject;
};

/// Splits --mail-user at its commas. Throws Error for what sendmail could take as an option, file or command.
[[nodiscard]] std::vector<std::string> parse_recipients(std::string_view list);
/// The job, task or array that a subject of slurmctld's is about.
[[nodiscard]] std::optional<JobId> job_in_subject(std::string_view subject);

/// A message of plain text.
[[nodiscard]] std::string compose_mail(const Envelope& envelope, std::string_view text);
/// A message with the documents as both text and HTML.
[[nodiscard]] std::string compose_report_mail(const Envelope& envelope, std::span<const Document> documents);

}  // namespace jobsum::report
