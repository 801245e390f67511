#include "jobsum/report/usage.hpp"

#include <fmt/format.h>

#include <future>

#include "jobsum/core/text.hpp"
#include "jobsum/pipeline/slices.hpp"
#include "reporter.hpp"
#include "window.hpp"

namespace jobsum::cli {
namespace {

constexpr auto kUsageSpan = 7 * 24h;

/// An empty filter, as from an unset variable, must not pass for "everyone".
std::vector<std::string> names_in(const std::vector<std::string>& lists, std::string_view option) {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    for (const std::string_view name : split(list, ",")) names.emplace_back(trim(name));
  }
  if (names.empty() && !lists.empty())
    throw UsageError(fmt::format("{} names nothing", option), Hint{"give names such as a,b"});
  return names;
}

}  // namespace

int run_usage(const CommonOptions& common, const UsageOptions& options) {
  const Window window = window_of(options.since, options.until, kUsageSpan);
  const slurm::RunFilter filter{names_in(options.users, "-u"), names_in(options.accounts, "-A"),
                                names_in(options.partitions, "-p")};
  slurm::Accounting store(options.cluster);
  store.stay_connected();
  store.check_cluster();
  report::Usage usage(options.grouping, window, settings_or_defaults(common).report.weights);

  // One slice is decoded while slurmdbd looks up the next.
  std::future<void> adding;
  for (Slices slices(window); !slices.done();) {
    std::vector<Run> runs = store.ended_in(slices.next(), filter);
    slices.advance(runs.size());
    if (adding.valid()) adding.get();
    adding = std::async(std::launch::async, [&usage, slice = std::move(runs)] {
      for (const Run& run : slice) usage.add(run);
    });
  }
  if (adding.valid()) adding.get();
  usage.write(options.format, [](std::string_view text) { fmt::print("{}", text); });
  return kDone;
}

}  // namespace jobsum::cli
