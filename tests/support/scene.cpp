#include "support/scene.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "jobsum/core/js1.hpp"
#include "jobsum/prometheus/source.hpp"
#include "jobsum/slurm/accounting.hpp"
#include "support/stand_ins.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {

Labels operator+(const Labels& first, Labels later) {
  later.insert(first.begin(), first.end());
  return later;
}

Scene::Scene() : sandbox(Sandbox::shared()) {
  static std::uint32_t scenes = 0;
  static const Time kToday = std::chrono::floor<std::chrono::days>(current_time());
  ++scenes;
  run = make_run(1000 * scenes + 123, kToday - (40 + scenes) * 24h + 1h, 600s);
  id = std::to_string(run.id);
}

void Scene::add(const std::string& metric, const Labels& labels, const Course& course, Scrapes scrapes) {
  unsent_ += R"({"labels": {)";
  for (const auto& [name, value] : labels) unsent_ += fmt::format(R"("{}": "{}", )", name, value);
  unsent_ += fmt::format(R"("__name__": "{}"}}, "samples": [)", metric);
  for (int i = 0; scrapes.first + i * scrapes.step <= scrapes.last; ++i) {
    const double second = scrapes.first + i * scrapes.step;
    const Instant time = *run.start + Milliseconds(std::lround(1000 * second));
    unsent_ +=
        fmt::format(R"({}[{}, "{}"])", i == 0 ? "" : ",", time.time_since_epoch().count(), course(second));
  }
  unsent_ += "]}\n";
}

void Scene::add(const std::string& metric, const Labels& labels, double value, Scrapes scrapes) {
  add(
      metric, labels, [=](double) { return value; }, scrapes);
}

void Scene::add_cgroup(const Labels& labels, double busy_cpus, double rss, Scrapes scrapes) {
  add(
      "cgroup_cpu_total_seconds", labels, [=](double second) { return busy_cpus * second; }, scrapes);
  add("cgroup_memory_rss_bytes", labels, rss, scrapes);
  add("cgroup_memory_total_bytes", labels, 8 * kGiB, scrapes);
  add("cgroup_cpus", labels, 4, scrapes);
}

void Scene::add_gpu(const Labels& labels, double utilization, Scrapes scrapes) {
  const Labels all = Labels{{"minor_number", "0"}} + labels;
  add("nvidia_gpu_duty_cycle", all, utilization, scrapes);
  add("nvidia_gpu_memory_used_bytes", all, 10 * kGiB, scrapes);
  add("nvidia_gpu_memory_total_bytes", all, 80 * kGiB, scrapes);
}

Labels Scene::on(const std::string& instance) const {
  return {{"cluster", "lab"}, {"instance", instance}, {"jobid", id}};
}

void Scene::add_record(const std::string& more) {
  const auto seconds = [](std::optional<Time> time) {
    return time.value_or(Time{}).time_since_epoch().count();
  };
  unsent_ += fmt::format(
      R"({{"id": {}, "start": {}, "end": {}, "nodes": ["{}"], "cpus": {}, "memory_mib": {:.0f}, "gres": "{}"{}{}}})"
      "\n",
      run.id, seconds(run.start), seconds(run.end), fmt::join(run.nodes, R"(", ")"), *run.allocation.cpus,
      *run.allocation.memory_bytes / kMiB,
      run.allocation.gpus > 0 ? fmt::format("gpu={}", *run.allocation.gpus) : "", more.empty() ? "" : ", ",
      more);
}

void Scene::record(const std::string& more) {
  add_record(more);
  load();
}

void Scene::load() {
  if (!unsent_.empty()) sandbox.control("load", {}, std::exchange(unsent_, {}));
}

Reduction Scene::reduce() {
  load();
  Settings parsed = parse_settings(read_file(sandbox.path("jobsum.toml")) + settings, "jobsum.toml");
  slurm::SlurmSite site(run.cluster);
  std::vector<Reduction> reductions;
  for (const bool remote_read : {true, false}) {
    parsed.server.remote_read = remote_read;
    prometheus::Source source(parsed, site);
    reductions.push_back(summarize(source, std::array<const Run*, 1>{&run}).front());
  }
  BOOST_TEST((reductions[0].summary == reductions[1].summary), "the two transports disagree");
  return reductions[0];
}

Summary Scene::summary() {
  const Reduction reduction = reduce();
  if (reduction.failure) throw Error(*reduction.failure);
  BOOST_TEST_REQUIRE(reduction.summary.has_value());
  const std::string token = js1::encode(*reduction.summary);
  BOOST_TEST(has_classic_shape(token));
  return js1::decode(token);
}

Node Scene::node(const std::string& name) {
  const Summary whole = summary();
  BOOST_TEST_REQUIRE(whole.nodes.size() == 1U);
  BOOST_TEST_REQUIRE(whole.nodes.begin()->first == name);
  return whole.nodes.at(name);
}

}  // namespace jobsum::test
