#include <CLI/CLI.hpp>
#include <fmt/ranges.h>
#include <malloc.h>

#include <csignal>

#include "commands.hpp"
#include "jobsum/core/error.hpp"
#include "jobsum/log/log.hpp"
#include "jobsum/slurm/survey.hpp"

namespace jobsum::cli {
namespace {

constexpr const char* kEverywhere = "Options of every command";

struct Options {
  CommonOptions common;
  ReportOptions report;
  UsageOptions usage;
  std::optional<MailOptions> mail;
  BackfillOptions backfill;
  DoctorOptions doctor;
  DecodeOptions decode;
  WorkerOptions worker;
};

void add_cluster(CLI::App& app, std::string& cluster) {
  app.add_option("-c,--cluster", cluster, "A cluster in slurmdbd other than the local one")
      ->type_name("NAME");
}

void add_window(CLI::App& app, std::string& since, std::string& until, std::string_view span) {
  app.add_option("--since", since,
                 fmt::format("Runs that ended from this time on (default: {} before --until)", span))
      ->type_name("T");
  app.add_option("--until", until, "Runs that ended up to this time (default: now)")->type_name("T");
  app.footer("T is 2026-03-01, 2026-03-01T08:00, now-7days or 7d.");
}

void add_report(CLI::App& app, ReportOptions& options) {
  app.add_option("JOBID", options.jobs, "Jobs to report on: 123, 123_4 or 123+1");
  add_cluster(app, options.cluster);
  app.add_flag("-j,--json", options.json, "Print the figures as JSON");
  app.add_flag("-b,--base64", options.base64, "Print the summary as it is stored, without \"JS1:\"");
  app.add_flag("-f,--force", options.force, "Work the figures out afresh from Prometheus; store nothing");
  app.add_flag("-n,--no-color", options.no_colour, "Use no colour, even on a terminal");
  app.add_flag("-B,--batch-script", options.batch_script, "Show the batch script too, if Slurm kept it");
  app.add_flag("--html", options.html, "Print one self-contained web page")->excludes("-j", "-b");
  app.add_flag("--all-nodes", options.all_nodes, "List every node and GPU of a wide job");
  app.add_option("--run", options.run, "An earlier run of a requeued job; 1 is the first")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->type_name("N");
}

/// The names are in the order of the enumeration.
template <typename Choice>
void add_choice(CLI::App& app, const std::string& option, Choice& choice,
                const std::vector<std::string>& names, const std::string& help) {
  const auto choose = [&choice, names](const std::string& name) {
    choice = static_cast<Choice>(std::ranges::find(names, name) - names.begin());
  };
  app.add_option_function<std::string>(option, choose, help)
      ->check(CLI::IsMember(names).description(""))
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

void add_usage(CLI::App& app, UsageOptions& options) {
  add_window(app, options.since, options.until, "7 days");
  add_cluster(app, options.cluster);
  add_choice(app, "--by", options.grouping, {"job", "user", "account", "partition"},
             "What a row stands for (default: user)");
  app.add_option("-u,--user", options.users, "Only these users' jobs; separate names by commas")
      ->type_name("NAMES");
  app.add_option("-A,--account", options.accounts, "Only these accounts' jobs")->type_name("NAMES");
  app.add_option("-p,--partition", options.partitions, "Only these partitions' jobs")->type_name("NAMES");
  add_choice(app, "--format", options.format, {"table", "csv", "json"}, "How to print it (default: table)");
}

/// slurmctld calls `MailProg -s SUBJECT RECIPIENTS`. A job's owner chooses both, so they are taken off the
/// command line before anything could read them as options.
std::optional<MailOptions> take_mail(std::vector<std::string>& words) {
  if (words.size() < 4 || *(words.end() - 3) != "-s" ||
      std::find(words.begin(), words.end() - 3, "mail") == words.end() - 3) {
    return std::nullopt;
  }
  MailOptions mail{*(words.end() - 2), words.back()};
  words.resize(words.size() - 3);
  return mail;
}

void add_backfill(CLI::App& app, BackfillOptions& options) {
  add_window(app, options.since, options.until, "30 days");
  add_cluster(app, options.cluster);
  app.add_option("--jobs", options.jobs, "Only these jobs, however old; separate them by commas")
      ->type_name("IDS");
  app.add_flag("--force", options.force, "Also replace a summary that covers as much as the new one");
  app.add_flag("--dry-run", options.dry_run, "Print what would be stored, and store nothing");
  app.add_option("--rate", options.rate, "At most this many runs a second")
      ->check(CLI::Range(0.01, 1e9).description(""))
      ->type_name("N");
  app.add_option("--writers", options.writers, "Connections that write to slurmdbd: 1 to 8 (default: 2)")
      ->check(CLI::Range(1, 8).description(""))
      ->type_name("N");
}

void add_doctor(CLI::App& app, DoctorOptions& options) {
  app.add_option("JOBID", options.job, "Follow this job, instead of checking the whole set-up");
  add_cluster(app, options.cluster);
  app.add_flag("--json", options.json, "Print the checks as JSON");
}

void add_worker(CLI::App& app, WorkerOptions& options) {
  CLI::Option* folder =
      app.add_option("--state-dir", options.state_dir, "The folder for its lock and watermark")
          ->type_name("DIR");
  app.add_flag("--doorbell", options.doorbell)->group("");
  app.add_option("--marked-on", options.marked_on)->group("")->needs(folder);
}

void add_commands(CLI::App& app, Options& options) {
  app.set_version_flag("--version",
                       fmt::format("jobsum {} for Slurm {}", JOBSUM_VERSION, slurm::built_for_release()));
  app.fallthrough()->require_subcommand(0, 1);

  app.add_option("--config", options.common.config,
                 "The configuration (default: jobsum.toml beside slurm.conf)")
      ->type_name("FILE")
      ->group(kEverywhere);
  app.add_flag("-d,--debug", options.common.debug, "Say what is being asked and done")->group(kEverywhere);
  app.add_flag("-S,--syslog", options.common.syslog, "Send messages to syslog too")->group(kEverywhere);
  add_report(app, options.report);
  add_report(*app.add_subcommand("report", "Report on jobs; the word itself can be left out"),
             options.report);
  add_usage(*app.add_subcommand("usage", "Rank jobs, users, accounts or partitions by waste"), options.usage);
  app.add_subcommand("mail", "Slurm's MailProg: send an ended job's report")
      ->footer(
          "It ends with -s SUBJECT RECIPIENTS. Set MailProg to jobsum-mail, which stands for `jobsum mail`.");
  add_backfill(*app.add_subcommand("backfill", "Store summaries for runs that have ended"), options.backfill);
  add_doctor(*app.add_subcommand("doctor", "Say why there is no data, and what to change"), options.doctor);
  app.add_subcommand("decode", "Print what a stored summary holds")
      ->add_option("TOKEN", options.decode.token,
                   "JS1:..., or - to read one from each line of standard input");
  add_worker(*app.add_subcommand("worker", "Store a summary for each run as it ends"), options.worker);
}

/// CLI11 lets `jobsum 12 backfill` and `jobsum -c other backfill` pass, and the command would ignore both.
void reject_report_options(const CLI::App& app, const std::string& command) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() > 0 && option->get_group() != kEverywhere) {
      const std::string word = option->get_positional() ? option->results().front() : option->get_name();
      throw UsageError(fmt::format("{} does not take {} there", command, word),
                       Hint{fmt::format("see `jobsum {} --help`", command)});
    }
  }
}

int run(int argc, char** argv) {
  CLI::App app("How well Slurm jobs used their CPUs, memory and GPUs.", "jobsum");
  Options options;
  add_commands(app, options);
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  if (argc > 0 && std::filesystem::path(*argv).filename() == "jobsum-mail")
    words.insert(words.begin(), "mail");
  options.mail = take_mail(words);
  std::ranges::reverse(words);  // CLI11 takes them from the back.
  try {
    app.parse(words);
  } catch (const CLI::Success& asked_for_help) {
    return app.exit(asked_for_help);
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    throw UsageError(error.what(), Hint{fmt::format("see `jobsum {}--help`", command)});
  }
  if (options.common.debug) log::set_level("debug");
  if (options.common.syslog) log::also_to_syslog();

  const std::string command =
      app.get_subcommands().empty() ? "report" : app.get_subcommands().front()->get_name();
  if (command == "report") return run_report(options.common, options.report);
  reject_report_options(app, command);
  if (command == "usage") return run_usage(options.common, options.usage);
  if (command == "mail") {
    if (!options.mail)
      throw UsageError("mail must end with -s SUBJECT RECIPIENTS", Hint{"see `jobsum mail --help`"});
    return run_mail(options.common, *options.mail);
  }
  if (command == "backfill") return run_backfill(options.common, options.backfill);
  if (command == "doctor") return run_doctor(options.common, options.doctor);
  if (command == "decode") return run_decode(options.decode);
  return options.worker.marked_on.empty() ? run_worker(options.common, options.worker)
                                          : run_marked_worker(options.common, options.worker);
}

}  // namespace
}  // namespace jobsum::cli

int main(int argc, char** argv) {
  using namespace jobsum;
  // libslurm writes to slurmdbd's socket without guarding against its having closed.
  std::signal(SIGPIPE, SIG_IGN);
  // Each reply's samples are freed before the next arrive. Handing that memory back to the kernel each time,
  // and faulting it in again, took as long as all the rest of a wide job.
  for (const int threshold : {M_MMAP_THRESHOLD, M_TRIM_THRESHOLD}) mallopt(threshold, 32 << 20);
  try {
    const int status = cli::run(argc, argv);
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const UsageError& error) {
    log::error(error.what());
    return cli::kWrongUsage;
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::broken_pipe) log::error(error.what());
  } catch (const std::exception& error) {
    log::error(error.what());
  }
  return cli::kFailed;
}
