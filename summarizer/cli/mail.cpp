#include "jobsum/report/mail.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <future>
#include <thread>

#include "environment.hpp"
#include "jobsum/core/state_folder.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/log/log.hpp"
#include "jobsum/pipeline/backoff.hpp"
#include "reporter.hpp"

namespace jobsum::cli {
namespace {

/// For making the report once the wait is over. libslurm alone would wait 15 minutes for an answer.
constexpr auto kTimeToReport = 30s;

void send(const MailSettings& settings, const report::Envelope& envelope, const std::string& message) {
  // A file, unlike a pipe, takes the whole message whatever sendmail does.
  const Descriptor input(memfd_create("mail", MFD_CLOEXEC), "buffer the mail");
  if (pwrite(input.get(), message.data(), message.size(), 0) != std::ssize(message)) {
    throw Error("cannot buffer the mail: " + errno_text());
  }
  std::vector<std::string> words{settings.sendmail, "-oi", "--"};
  words.insert(words.end(), envelope.recipients.begin(), envelope.recipients.end());
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  pid_t child = 0;
  const int cause = posix_spawn(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (cause != 0) throw Error(fmt::format("cannot run {}: {}", words.front(), errno_text(cause)));
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) {
    throw Error(fmt::format("{} did not take the mail \"{}\"", words.front(), envelope.subject),
                Hint{"see the mail system's log"});
  }
}

/// Returns true in a process that slurmctld neither waits for nor kills, and false in the caller.
bool detach() {
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null");
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process for the mail: " + errno_text());
  if (child > 0) {
    // slurmctld kills the process group as soon as MailProg ends, so the child must have left it by then.
    waitpid(child, nullptr, 0);
    return false;
  }
  setsid();
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null.get(), stream);
  if (fork() > 0) std::_Exit(kDone);
  return true;
}

/// A lock that lets one more mail ask slurmdbd. Throws Error if all are taken.
Descriptor take_place(const MailSettings& settings) {
  const StateFolder folder(slurm::local_cluster().state_save_location / "jobsum-mail");
  for (int number = 0; number < settings.max_waiting; ++number) {
    Descriptor place = folder.create(std::to_string(number));
    if (flock(place.get(), LOCK_EX | LOCK_NB) == 0) return place;
  }
  throw Error("too many mails are waiting for their jobs' summaries",
              Hint{"mail.max_waiting sets how many may"});
}

std::vector<report::Document> wait_and_report(const CommonOptions& common, const Settings& settings,
                                              const JobId& id) {
  const Descriptor place = take_place(settings.report.mail);
  Reporter reporter(common, {}, settings);
  const int tasks = parse_number<int>(variable("SLURM_ARRAY_TASK_COUNT")).value_or(0);
  const Instant deadline = current_time() + settings.report.mail.wait;
  for (Backoff backoff(1s, 15s); current_time() < deadline;) {
    backoff.postpone(current_time());
    std::this_thread::sleep_until(std::min(backoff.next(), deadline));
    try {
      if (reporter.is_settled(id, tasks)) break;
    } catch (const Error& error) {
      log::debug(error.what());  // slurmdbd may be restarting, or may not have heard of the job yet.
    }
  }
  Reports reports = reporter.report(id);
  for (const std::string& failure : reports.failures) log::info(failure);
  return std::move(reports.documents);
}

/// Slurm's own notice goes out if the report cannot be made in time. The thread may then still be running.
std::string report_or_notice(const CommonOptions& common, const Settings& settings,
                             const report::Envelope& envelope, const JobId& id) {
  std::packaged_task<std::vector<report::Document>()> task(
      [=] { return wait_and_report(common, settings, id); });
  auto documents = task.get_future();
  std::thread(std::move(task)).detach();
  try {
    if (documents.wait_for(settings.report.mail.wait + kTimeToReport) != std::future_status::ready) {
      throw Error("slurmdbd or Prometheus did not answer in time");
    }
    return report::compose_report_mail(envelope, documents.get());
  } catch (const std::exception& error) {
    log::warning(fmt::format("job {}: its mail goes without a report: {}", to_string(id), error.what()));
    return report::compose_mail(envelope,
                                fmt::format("`jobsum {}` shows what the job used.\n", to_string(id)));
  }
}

bool tells_of_an_end() {
  const std::string_view type = variable("SLURM_JOB_MAIL_TYPE");
  return type == "Ended" || type == "Failed";
}

}  // namespace

int run_mail(const CommonOptions& common, const MailOptions& options) {
  // slurmctld logs what a MailProg that fails has said, so all that can be checked at once is.
  if (!common.syslog) log::also_to_syslog();
  const Settings settings = settings_or_defaults(common);
  const MailSettings& mail = settings.report.mail;
  const report::Envelope envelope{mail.from, report::parse_recipients(options.recipients), options.subject};
  if (access(mail.sendmail.c_str(), X_OK) != 0) {
    throw Error(fmt::format("cannot run {}: {}", mail.sendmail.string(), errno_text()),
                Hint{"install a mail system, or set mail.sendmail"});
  }
  const auto id = tells_of_an_end() ? report::job_in_subject(options.subject) : std::nullopt;
  if (!detach()) return kDone;

  try {
    send(mail, envelope,
         id ? report_or_notice(common, settings, envelope, *id) : report::compose_mail(envelope, ""));
  } catch (const std::exception& error) {
    log::error(error.what());
  }
  std::_Exit(kDone);  // Not through destructors, which a thread that is stuck may be using.
}

}  // namespace jobsum::cli
