#include "support/sandbox.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "support/checks.hpp"

namespace jobsum::test {

Sandbox::Sandbox(const Words& options) {
  // The variables of a cluster that the host may have must not reach Slurm's commands.
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    for (const char* prefix : {"SLURM", "SBATCH_", "SACCT_", "SQUEUE_", "SINFO_", "JOBSUM_"}) {
      if (text.starts_with(prefix))
        environment_.emplace_back("--unset=" + std::string(text.substr(0, text.find('='))));
    }
  }
  const std::string exports =
      control("up", Words{"--owner", std::to_string(getpid()), "--plugins", plugin_folder()} + options);
  for (const std::string_view line : split(exports, "\n"))
    environment_.emplace_back(line.substr(line.find(' ') + 1));
}

Sandbox::~Sandbox() { run({source_path("scripts/sandbox"), "down", path("")}); }

Sandbox& Sandbox::shared() {
  static Sandbox sandbox(
      {"--no-nodes",
       // Nodes that are never started, for their names and addresses.
       "--slurm-conf=NodeName=far[1-2] NodeAddr=127.0.1.[1-2] NodeHostname=rack1-[1-2] Port=1 State=DOWN",
       "--slurm-conf=NodeName=spare NodeAddr=127.0.1.9 Port=1 State=DOWN"});
  setenv("SLURM_CONF", sandbox.path("slurm.conf").c_str(), 1);
  sandbox.configure();
  return sandbox;
}

std::string Sandbox::url(const std::string& server) const {
  return fmt::format("http://127.0.0.1:{}", trim(control("port", {server})));
}

void Sandbox::configure(const std::string& more) const {
  write_file(path("jobsum.toml"), fmt::format("[prometheus]\nurl = \"{}\"\n{}\n", url(), more));
}

std::string Sandbox::control(const std::string& command, const Words& words, std::string_view input) const {
  return run(Words{source_path("scripts/sandbox"), command, path("")} + words, input).checked();
}

void Sandbox::restart(const std::string& daemon, const Words& flags) const {
  control("stop", {daemon});
  control("start", Words{daemon} + flags);
}

Words Sandbox::jobsum_as(const std::string& user) const {
  std::filesystem::copy_file(jobsum_program(), path("jobsum"), std::filesystem::copy_options::skip_existing);
  return {"setpriv", "--reuid=" + user, "--regid=nogroup", "--clear-groups", path("jobsum")};
}

std::string Sandbox::slurm(const Words& words) const {
  return std::string(trim(run(inside(words)).checked()));
}

std::string Sandbox::sql(const std::string& statements) const {
  std::string rows = control("sql", {}, statements);
  if (rows.ends_with('\n')) rows.pop_back();
  return rows;
}

std::string Sandbox::submit(const Words& options, const std::string& script) const {
  return slurm(Words{"sbatch", "--parsable", "--chdir", path("work")} + options + Words{"--wrap", script});
}

std::string Sandbox::until_sampled() const {
  return fmt::format("'{}' sampled '{}'", source_path("scripts/sandbox").string(), path("").string());
}

void Sandbox::wait_until_gone(const std::string& job) const {
  BOOST_TEST_REQUIRE(eventually([&] {
                       return slurm({"squeue", "-h", "-j", job}).empty();
                     }),
                     "job " << job << " did not end");
}

std::string Sandbox::comment(const std::string& job) const {
  return slurm({"sacct", "-XnP", "-o", "AdminComment", "-j", job});
}

Summary Sandbox::stored_summary(const std::string& job) const {
  BOOST_TEST_REQUIRE(eventually([&] { return !comment(job).empty(); }), "job " << job << " got no comment\n"
                                                                               << log("slurmctld"));
  return js1::decode(comment(job));
}

long Sandbox::writes() const {
  return std::stol(sql("SELECT COUNT(*) FROM txn_table WHERE info LIKE '%admin_comment%'"));
}

}  // namespace jobsum::test
