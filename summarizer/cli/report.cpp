#include <fmt/format.h>
#include <langinfo.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <utility>

#include "environment.hpp"
#include "jobsum/log/log.hpp"
#include "reporter.hpp"

namespace jobsum::cli {
namespace {

bool locale_is_utf8() {
  const std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> locale(
      newlocale(LC_CTYPE_MASK, "", nullptr), freelocale);
  return locale && std::string_view(nl_langinfo_l(CODESET, locale.get())) == "UTF-8";
}

report::TextStyle text_style(const ReportOptions& options) {
  return {.colour = !options.no_colour && isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() &&
                    variable("TERM") != "dumb",
          .unicode = locale_is_utf8()};
}

class Printer {
 public:
  Printer(const CommonOptions& common, const ReportOptions& options)
      : options_(options), reporter_(common, options, settings_or_defaults(common)) {}

  /// Returns false if something was missing, and says what.
  bool print(const JobId& id) {
    std::vector<std::string> failures;
    try {
      if (options_.json || options_.base64) {
        fmt::print("{}\n", reporter_.figures(id));
      } else {
        Reports reports = reporter_.report(id);
        for (report::Document& document : reports.documents) add(std::move(document));
        failures = std::move(reports.failures);
      }
    } catch (const Error& error) {
      failures.push_back(fmt::format("job {}: {}", to_string(id), error.what()));
    }
    if (!failures.empty()) std::fflush(stdout);
    for (const std::string& failure : failures) log::error(failure);
    return failures.empty();
  }

  void finish() const {
    if (!page_.empty()) fmt::print("{}", report::to_html(page_));
  }

 private:
  void add(report::Document document) {
    if (options_.html) return page_.push_back(std::move(document));
    fmt::print("{}{}", std::exchange(separator_, "\n"), report::to_text(document, text_style(options_)));
  }

  const ReportOptions& options_;
  Reporter reporter_;
  std::vector<report::Document> page_;
  std::string_view separator_;
};

}  // namespace

int run_report(const CommonOptions& common, const ReportOptions& options) {
  int status = kDone;
  std::vector<JobId> ids;
  for (const std::string& word : options.jobs) {
    try {
      ids.push_back(JobId::parse(word));
    } catch (const UsageError& error) {
      const bool mistyped_command =
          !word.empty() && std::isalpha(static_cast<unsigned char>(word.front())) != 0;
      log::error(mistyped_command
                     ? fmt::format("{} or a command; `jobsum --help` lists the commands", error.cause())
                     : error.what());
      status = kWrongUsage;
    }
  }
  if (options.jobs.empty()) throw UsageError("name a job or a command", Hint{"see `jobsum --help`"});
  if (ids.empty()) return status;
  Printer printer(common, options);
  for (const JobId& id : ids) {
    if (!printer.print(id)) status = std::max(status, kFailed);
  }
  printer.finish();
  return status;
}

}  // namespace jobsum::cli
