#pragma once
#include <fmt/format.h>

#include <map>

#include "support/real_jobs.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {

struct Diagnosis {
  /// The names of the checks that failed or warned, with a "?" after the latter.
  std::string trouble;
  /// All that those checks say, and by name what each check saw.
  std::string said;
  std::map<std::string, std::string> seen;
  /// The lines to copy, by check.
  std::map<std::string, std::string> lines;
};

/// A healthy cluster with real jobs and a worker. Each case breaks one thing, and mends it.
struct Clinic {
  static Sandbox& instance() {
    static Sandbox sandbox({});
    return sandbox;
  }

  Clinic() {
    sandbox.sql("DELETE FROM lab_job_table");
    sandbox.control("start", {"worker", jobsum_program(), "worker"});
  }

  ~Clinic() {
    sandbox.control("stop", {"worker"});
    for (const auto& [name, text] : originals) write_file(sandbox.path(name), text);
    if (originals.contains("prometheus.yml")) scrape_afresh();
    if (originals.contains("slurm.conf")) sandbox.restart("slurmctld");
    if (originals.contains("slurmdbd.conf")) sandbox.restart("slurmdbd");
  }

  [[nodiscard]] Diagnosis doctor(const Words& words = {}, const std::string& user = "") const {
    const Words program = user.empty() ? Words{jobsum_program()} : sandbox.jobsum_as(user);
    const Finished done = run(sandbox.inside(program + Words{"doctor", "--json"} + words));
    const auto reply = parse_json(done.out);
    Diagnosis found;
    for (const auto& check : reply["checks"].GetArray()) {
      const std::string name = check["name"].GetString();
      const std::string status = check["status"].GetString();
      found.seen[name] = fmt::format("{}: {}", status, check["seen"].GetString());
      for (const auto& line : check["lines"].GetArray())
        found.lines[name] += std::string(line.GetString()) + "\n";
      if (status != "failed" && status != "warning") continue;
      found.trouble +=
          fmt::format("{}{}{}", found.trouble.empty() ? "" : ", ", name, status == "failed" ? "" : "?");
      found.said += fmt::format("{}: {}; {}\n{}", name, check["seen"].GetString(), check["fix"].GetString(),
                                found.lines[name]);
    }
    BOOST_TEST(done.status == (reply["ok"].GetBool() ? 0 : 1));
    BOOST_TEST(reply["ok"].GetBool() == (done.out.find(R"("status":"failed")") == std::string::npos));
    return found;
  }

  void check(const Diagnosis& found, const std::string& trouble, const std::string& cause) const {
    BOOST_TEST(found.trouble == trouble, found.trouble << " instead of " << trouble << "\n"
                                                       << found.said << sandbox.log("worker"));
    BOOST_TEST(contains(found.said, cause));
  }

  void change(const std::string& file, const std::string& from, const std::string& to) {
    std::string text = read_file(sandbox.path(file));
    originals.try_emplace(file, text);
    const std::size_t at = from.empty() ? text.size() : text.find(from);
    write_file(sandbox.path(file), text.replace(at, from.size(), to));
  }

  /// With an empty Prometheus, so that no earlier case's series mislead.
  void scrape_afresh() const {
    sandbox.control("stop", {"prometheus"});
    std::filesystem::remove_all(sandbox.path("prometheus"));
    sandbox.control("start", {"prometheus"});
    sandbox.control("scraped");
  }

  /// Has Prometheus relabel the series of both nodes, by a rule in JSON.
  void relabel(const std::string& rule) {
    change("prometheus.yml", R"("job_name")", R"("metric_relabel_configs": [)" + rule + R"(], "job_name")");
    scrape_afresh();
  }

  [[nodiscard]] std::string ended_job() const {
    std::string job = sandbox.submit({"-N2"}, "srun sleep 4");
    BOOST_TEST_REQUIRE(eventually([&] {
      return sandbox.slurm({"sacct", "-XnP", "-o", "State,NodeList", "-j", job}) == "COMPLETED|node[1-2]";
    }));
    return job;
  }

  /// A GPU of node1 with Princeton's metrics and these further labels, over the last minute.
  void load_gpu(const std::string& labels) const {
    std::string samples;
    for (int ago = 60; ago >= 0; --ago)
      samples += fmt::format(R"({}[{}, "50"])", ago < 60 ? "," : "",
                             (current_time() - Seconds(ago)).time_since_epoch().count());
    std::string lines;
    for (const char* metric :
         {"nvidia_gpu_duty_cycle", "nvidia_gpu_memory_used_bytes", "nvidia_gpu_memory_total_bytes"}) {
      lines += fmt::format(
          R"({{"labels": {{"__name__": "{}", "instance": "node1:9306", "job": "cgroup", "minor_number": "0"{}}}, "samples": [{}]}})"
          "\n",
          metric, labels, samples);
    }
    sandbox.control("load", {}, lines);
  }

  Sandbox& sandbox = instance();
  std::map<std::string, std::string> originals;
};

}  // namespace jobsum::test
