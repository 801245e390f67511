#pragma once
#include <functional>
#include <map>
#include <string>

#include "jobsum/core/run.hpp"
#include "jobsum/pipeline/summarize.hpp"
#include "support/sandbox.hpp"

namespace jobsum::test {

using Labels = std::map<std::string, std::string>;
/// A sample's value, from its seconds since the run's start.
using Course = std::function<double(double)>;

/// The later labels win.
[[nodiscard]] Labels operator+(const Labels& first, Labels later);

/// In seconds from the run's start.
struct Scrapes {
  double first = 10;
  double last = 600;
  double step = 30;
};

/// One run of ten minutes, with an id and a day that no other has, and its series in the shared Prometheus.
class Scene {
 public:
  Scene();

  void add(const std::string& metric, const Labels& labels, const Course& course, Scrapes scrapes = {});
  void add(const std::string& metric, const Labels& labels, double value, Scrapes scrapes = {});
  /// Princeton's series for a cgroup with 4 CPUs and 8 GiB, which keeps that many busy and holds that much.
  void add_cgroup(const Labels& labels, double busy_cpus = 2, double rss = 0x1p30, Scrapes scrapes = {});
  /// Princeton's series for a GPU that holds 10 GiB of 80.
  void add_gpu(const Labels& labels, double utilization, Scrapes scrapes = {});
  /// The labels of this run's series on a host: cluster, instance and jobid.
  [[nodiscard]] Labels on(const std::string& instance) const;
  /// A record of the run for slurmdbd. `more` is JSON for further fields, such as `"name": "x"`.
  void add_record(const std::string& more = "");
  /// Adds the record, and loads.
  void record(const std::string& more = "");

  /// Sends what was added to the sandbox.
  void load();
  /// By remote read and by JSON, which must agree.
  [[nodiscard]] Reduction reduce();
  [[nodiscard]] Summary summary();
  /// The summary's only node, which must have that name.
  [[nodiscard]] Node node(const std::string& name = "n1");

  Sandbox& sandbox;
  Run run;
  std::string id;
  /// Lines of configuration after the URL.
  std::string settings;

 private:
  std::string unsent_;
};

}  // namespace jobsum::test
