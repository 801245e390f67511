#include "jobsum/report/mail.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "jobsum/core/base64.hpp"
#include "jobsum/core/error.hpp"
#include "jobsum/core/text.hpp"

namespace jobsum::report {
namespace {

/// Neither a base64 body nor an encoded header can hold it.
constexpr std::string_view kBoundary = "=_jobsum";
constexpr std::size_t kLongestSubject = 900;
constexpr std::size_t kLongestAddress = 254;

/// Plain where that is safe, so that people's filters keep working; otherwise as RFC 2047 has it.
std::string subject_header(std::string_view subject) {
  std::string text = excerpt(subject, kLongestSubject);
  const bool ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  if (ascii && text.size() <= kLongestSubject && text.find("=?") == std::string::npos) return text;
  std::vector<std::string> words;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = whole_characters(rest, 39);  // What fits a line of 76 characters.
    words.push_back("=?UTF-8?B?" + to_base64(word) + "?=");
    rest.remove_prefix(word.size());
  }
  return fmt::format("{}", fmt::join(words, "\n "));
}

std::string headers(const Envelope& envelope) {
  return fmt::format(
      "{}To: {}\nSubject: {}\nDate: {:%a, %d %b %Y %H:%M:%S} +0000\nAuto-Submitted: "
      "auto-generated\nMIME-Version: 1.0\n",
      envelope.from.empty() ? "" : "From: " + envelope.from + '\n', fmt::join(envelope.recipients, ",\n "),
      subject_header(envelope.subject), fmt::gmtime(std::time(nullptr)));
}

std::string part(std::string_view type, std::string_view content) {
  constexpr std::size_t kBytesPerLine = 57;
  std::string canonical;
  for (const char letter : content) canonical += letter == '\n' ? "\r\n" : std::string(1, letter);
  std::string text =
      fmt::format("Content-Type: text/{}; charset=utf-8\nContent-Transfer-Encoding: base64\n\n", type);
  for (std::size_t at = 0; at < canonical.size(); at += kBytesPerLine)
    text += to_base64(canonical.substr(at, kBytesPerLine)) + '\n';
  return text;
}

}  // namespace

std::vector<std::string> parse_recipients(std::string_view list) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("@._+-='").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  std::vector<std::string> recipients;
  for (const std::string_view address : split(list, ", ")) {
    if (address.starts_with('-') || address.size() > kLongestAddress ||
        !std::ranges::all_of(address, allowed)) {
      throw Error(fmt::format("\"{}\" is not a mail address", excerpt(address)),
                  Hint{"correct the job's --mail-user"});
    }
    recipients.emplace_back(address);
  }
  if (recipients.empty()) throw Error("the mail has no recipient", Hint{"set the job's --mail-user"});
  return recipients;
}

std::optional<JobId> job_in_subject(std::string_view subject) {
  // Only the start is Slurm's own: the job's name follows.
  for (const std::string_view start :
       {"Slurm Job_id=", "Slurm Array Task Job_id=", "Slurm Array Summary Job_id="}) {
    if (!subject.starts_with(start)) continue;
    std::string_view id = subject.substr(start.size());
    id = id.substr(0, id.find(' '));
    if (id.ends_with("_*")) id.remove_suffix(2);
    try {
      return JobId::parse(id);
    } catch (const UsageError&) {
      break;
    }
  }
  return std::nullopt;
}

std::string compose_mail(const Envelope& envelope, std::string_view text) {
  return headers(envelope) + part("plain", text);
}

std::string compose_report_mail(const Envelope& envelope, std::span<const Document> documents) {
  std::string text;
  for (const Document& document : documents) text += to_text(document, {}) + '\n';
  return fmt::format(
      "{0}Content-Type: multipart/alternative; boundary=\"{1}\"\n\n--{1}\n{2}--{1}\n{3}--{1}--\n",
      headers(envelope), kBoundary, part("plain", text), part("html", to_html(documents)));
}

}  // namespace jobsum::report
