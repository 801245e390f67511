#pragma once
#include <string>

#include "support/checks.hpp"
#include "support/sandbox.hpp"

// What every way of triggering jobsum must do for real jobs.
namespace jobsum::test {

/// A job on both nodes, with 2 CPUs and 500 MiB on each, that burns 1.5 CPU seconds and holds 100 MiB on
/// each.
[[nodiscard]] std::string submit_burner(const Sandbox& sandbox, const Words& options = {});
void check_burner(const Sandbox& sandbox, const std::string& job);

/// Each breaks one thing, lets a job end, checks that the log names the cause, mends it, and waits for the
/// summary.
using ReadLog = std::function<std::string()>;
void check_prometheus_outage(const Sandbox& sandbox, const ReadLog& log);
void check_slurmdbd_outage(const Sandbox& sandbox, const ReadLog& log);
/// `restart` makes the worker start afresh, with the broken configuration.
void check_broken_configuration(const Sandbox& sandbox, const ReadLog& log,
                                const std::function<void()>& restart);

/// A precondition for tests that act as another user, or of what only root does.
[[nodiscard]] boost::test_tools::assertion_result is_root(boost::unit_test::test_unit_id unit);

/// Whether a jobsum, or the process that `ss` names so, holds a connection to the server at that URL.
[[nodiscard]] bool is_connected_to(const std::string& url, const std::string& process = "\"jobsum\"");

/// The ids of jobsum's workers, zombies included, that serve this sandbox.
[[nodiscard]] std::vector<pid_t> workers(const Sandbox& sandbox);
/// The one worker, once it is another than that one.
[[nodiscard]] pid_t worker_after(const Sandbox& sandbox, pid_t before);
/// Returns once the jobcomp plugin has started a new worker.
void reconfigure(const Sandbox& sandbox);

}  // namespace jobsum::test
