#pragma once
#include <string>

#include "jobsum/core/summary.hpp"
#include "support/process.hpp"

namespace jobsum::test {

/// Under [prometheus], it makes every run short. On a busy machine even `true` can outlast two scrapes.
inline const std::string kRunsAreShort = "scrape_interval = '1h'\n";

/// A cluster of scripts/sandbox, which goes down with this object or with this process.
class Sandbox {
 public:
  explicit Sandbox(const Words& options);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  /// One for the whole process, with no slurmd and jobsum's default settings. libslurm in this process uses
  /// it.
  [[nodiscard]] static Sandbox& shared();

  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return parent_ / "lab" / name; }
  [[nodiscard]] std::string log(const std::string& daemon) const {
    return read_file(path("log/" + daemon + ".log"));
  }
  [[nodiscard]] std::string url(const std::string& server = "prometheus") const;
  /// Writes jobsum.toml: the URL, then these lines under [prometheus].
  void configure(const std::string& more = "") const;

  /// Runs `scripts/sandbox COMMAND FOLDER WORDS`, and throws if that fails.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string control(const std::string& command, const Words& words = {}, std::string_view input = {}) const;
  void restart(const std::string& daemon, const Words& flags = {}) const;
  /// The words that run a copy of jobsum as another user, who may not reach the build folder. It needs root.
  [[nodiscard]] Words jobsum_as(const std::string& user) const;
  /// The command line that runs those words against this cluster.
  [[nodiscard]] Words inside(const Words& words) const { return environment_ + words; }
  /// Runs a Slurm command, and throws if that fails.
  std::string slurm(const Words& words) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] Finished jobsum(const Words& words) const {
    return run(inside(Words{jobsum_program()} + words));
  }
  /// The rows, without the last newline.
  std::string sql(const std::string& statements) const;  // NOLINT(modernize-use-nodiscard)

  /// Submits a batch job and returns its id.
  [[nodiscard]] std::string submit(const Words& options, const std::string& script) const;
  /// A command for a job's script. It ends once the run has enough samples for a summary, which on a busy
  /// machine no sleep can promise.
  [[nodiscard]] std::string until_sampled() const;
  void wait_until_gone(const std::string& job) const;
  /// The AdminComment of the job's latest run.
  [[nodiscard]] std::string comment(const std::string& job) const;
  /// Waits for a comment, and decodes it.
  [[nodiscard]] Summary stored_summary(const std::string& job) const;
  /// How many job records have been written to.
  [[nodiscard]] long writes() const;

 private:
  TemporaryFolder parent_;
  Words environment_{"env"};
};

}  // namespace jobsum::test
