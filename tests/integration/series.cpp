#include <fmt/ranges.h>

#include <cmath>
#include <random>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "support/scene.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {

BOOST_FIXTURE_TEST_SUITE(series, Scene)

BOOST_AUTO_TEST_CASE(a_node_with_only_gpu_series_or_none_is_stated_and_never_zero) {
  run.nodes = {"n1", "n2", "n3", "n4", "n5"};
  run.allocation.gpus = 5;
  for (const char* name : {"n1", "n2", "n3"}) add_cgroup(on(name));
  for (const char* name : {"n1", "n4"}) add_gpu(on(name), 60);
  const Summary found = summary();
  BOOST_TEST(found.totals().nodes.value() == 3);
  BOOST_TEST(found.totals().gpu_utilization_percent.value() == 60);
  BOOST_TEST(!found.nodes.at("n4").cpu_seconds.has_value());
  BOOST_TEST(found.missing_nodes == Words{"n5"});
  BOOST_TEST(found.coverage.value() == 0.5);
  BOOST_TEST(parse_json(js1::to_json(js1::encode(found)))["nodes"].MemberCount() == 3U);
}

BOOST_AUTO_TEST_CASE(capacities_of_zero_or_without_limit_give_way_to_slurms) {
  run.nodes = {"n1", "n2", "n3"};
  run.allocation = {18, 12 * kGiB, 0};
  for (const auto& [name, limit] :
       {std::pair("n1", -1.0), {"n2", 9.223372036854772e18}, {"n3", 512 * kGiB}}) {
    add("cgroup_cpu_total_seconds", on(name), 5);
    add("cgroup_memory_rss_bytes", on(name), kGiB);
    add("cgroup_memory_total_bytes", on(name), limit);
    add("cgroup_cpus", on(name), 0);
  }
  for (const auto& [name, found] : summary().nodes) {
    BOOST_TEST(found.cpus.value() == 6);
    BOOST_TEST(found.total_memory_bytes.value() == 4 * kGiB);
  }
}

BOOST_AUTO_TEST_CASE(impossible_samples_are_dropped_and_the_rest_used) {
  const auto with_faults = [](const Course& course, double impossible) {
    return [=](double second) {
      const std::map<double, double> faults{{70, NAN}, {190, INFINITY}, {310, impossible}, {430, -1}};
      return faults.contains(second) ? faults.at(second) : course(second);
    };
  };
  run.allocation.gpus = 1;
  add("cgroup_cpu_total_seconds", on("n1"), with_faults([](double second) { return 2 * second; }, 1e21));
  add("cgroup_memory_rss_bytes", on("n1"), with_faults([](double) { return kGiB; }, 9.2e18));
  add("cgroup_memory_shmem_bytes", on("n1"), [](double second) { return second == 100 ? 1.8e19 : 1e-7; });
  add("nvidia_gpu_duty_cycle", on("n1"), with_faults([](double) { return 60; }, 9.2e18));
  const Node found = node();
  BOOST_TEST(found.cpu_seconds.value() == 1200);
  BOOST_TEST(near(found.used_memory_bytes, kGiB, 1));
  BOOST_TEST(found.gpus.at("0").utilization_percent.value() == 60);
}

BOOST_AUTO_TEST_CASE(a_gpu_at_a_mean_of_four_hundredths_is_not_unused) {
  run.allocation.gpus = 1;
  add_gpu(on("n1"), 0.04);
  BOOST_TEST(node().gpus.at("0").utilization_percent.value() == 0.1);
}

BOOST_AUTO_TEST_CASE(two_mig_slices_of_one_card_are_two_gpus_and_the_card_is_none) {
  run.allocation.gpus = 2;
  for (const auto& [slice, busy] : {std::pair("3", 0.9), {"4", 0.1}, {"", 0.5}}) {
    const Labels labels = on("n1") + Labels{{"minor_number", "1"}, {"GPU_I_ID", slice}};
    add("nvidia_gpu_graphics_util_percent", labels, busy);
    add("nvidia_gpu_memory_used_bytes", labels, busy * 10 * kGiB);
    add("nvidia_gpu_memory_total_bytes", labels, 10 * kGiB);
    add("nvidia_gpu_power_usage_milliwatts", labels, 300'000);
  }
  const Node found = node();
  BOOST_TEST(found.gpus.size() == 2U);
  BOOST_TEST(found.gpus.at("1.3").utilization_percent.value() == 90);
  BOOST_TEST(found.gpus.at("1.4").utilization_percent.value() == 10);
  BOOST_TEST(!found.gpus.at("1.3").energy_joules.has_value());
}

BOOST_AUTO_TEST_CASE(labels_that_change_mid_run_make_one_node) {
  add_cgroup(on("n1:9306"), 2, 3 * kGiB, {10, 300});
  add_cgroup(on("n1.example.org:9306") + Labels{{"rack", "7"}}, 2, kGiB, {322, 600});
  BOOST_TEST(node().cpu_seconds.value() == 1200);
  BOOST_TEST(node().used_memory_bytes.value() == 3 * kGiB);
  BOOST_TEST(summary().coverage.value() == 1);
}

BOOST_AUTO_TEST_CASE(two_replicas_count_once_though_one_dies_and_their_clocks_differ) {
  run.allocation.gpus = 1;
  for (const auto& [replica, scrapes] : {std::pair("a", Scrapes{10, 300}), {"b", Scrapes{10.2, 600}}}) {
    const Labels labels = on("n1") + Labels{{"replica", replica}};
    // Replica b stamps its samples later than a, but read the counter earlier.
    const double lag = replica == std::string("b") ? 0.5 : 0;
    add(
        "cgroup_cpu_total_seconds", labels, [=](double second) { return 2 * (second - lag); }, scrapes);
    add("cgroup_memory_rss_bytes", labels, kGiB, scrapes);
    add(
        "nvidia_gpu_duty_cycle", labels, [](double second) { return second < 300 ? 100 : 0; }, scrapes);
  }
  const Node found = node();
  BOOST_TEST(near(found.cpu_seconds, 1200, 2));
  BOOST_TEST(found.used_memory_bytes.value() == kGiB);
  BOOST_TEST(found.gpus.at("0").utilization_percent.value() == 50);
}

BOOST_AUTO_TEST_CASE(an_exporter_that_dies_halfway_differs_from_a_cgroup_that_ends_halfway) {
  run.nodes = {"died", "ended", "unscraped"};
  for (const std::string& name : run.nodes) add_cgroup(on(name), 2, kGiB, {10, 310});
  add("up", {{"cluster", "lab"}, {"instance", "died"}}, [](double second) { return second <= 310; });
  add("up", {{"cluster", "lab"}, {"instance", "ended"}}, 1);
  add("up", {{"cluster", "lab"}, {"instance", "unscraped"}, {"job", "another exporter"}}, 1);
  const Summary found = summary();
  for (const char* name : {"died", "unscraped"}) {
    BOOST_TEST(found.nodes.at(name).cpu_seconds.value() == 1200);
    BOOST_TEST(found.nodes.at(name).measured_cpu_seconds.value() == 620);
    BOOST_TEST(near(found.nodes.at(name).coverage, 0.54, 0.01));
  }
  BOOST_TEST(found.nodes.at("ended").cpu_seconds.value() == 680);
  BOOST_TEST(!found.nodes.at("ended").coverage.has_value());
}

BOOST_AUTO_TEST_CASE(used_memory_is_the_peak_of_rss_and_shared_memory_together_without_the_page_cache) {
  add("cgroup_cpu_total_seconds", on("n1"), 5);
  add("cgroup_memory_rss_bytes", on("n1"), [](double second) { return (second < 300 ? 5 : 2) * kGiB; });
  add("cgroup_memory_shmem_bytes", on("n1"), [](double second) { return (second < 300 ? 0 : 6) * kGiB; });
  add("cgroup_memory_cache_bytes", on("n1"), 20 * kGiB);
  add("cgroup_memory_used_bytes", on("n1"), 28 * kGiB);
  BOOST_TEST(node().used_memory_bytes.value() == 8 * kGiB);
}

BOOST_AUTO_TEST_CASE(a_gpu_busy_for_ten_minutes_and_then_idle_for_eight_hours_says_so) {
  run.end = *run.start + 10min + 8h;
  run.allocation.gpus = 1;
  const Scrapes scrapes{15, 29'400};
  add_cgroup(on("n1"), 2, kGiB, scrapes);
  add(
      "nvidia_gpu_duty_cycle", on("n1"), [](double second) { return second < 600 ? 95 : 0; }, scrapes);
  const Summary found = summary();
  BOOST_TEST(near(found.totals().gpu_idle_at_end_seconds, 8 * 3600, 30));
  BOOST_TEST(found.totals().gpu_idle_percent.value() == 97);
  BOOST_TEST(near(found.timeline.gpu.at(0), 62, 1));
  BOOST_TEST(found.timeline.gpu.at(31).value() == 0);
}

BOOST_AUTO_TEST_CASE(a_lone_sample_takes_its_interval_from_the_scrapes_around_it) {
  run.end = *run.start + 100s;
  add_cgroup(on("n1"), 2, kGiB, {50, 50});
  add("up", {{"cluster", "lab"}, {"instance", "n1"}}, 1, {-250, 200, 60});
  BOOST_TEST(node().cpu_seconds.value() == 200);
  BOOST_TEST(summary().coverage.value() == 1);
}

BOOST_AUTO_TEST_CASE(nothing_is_stored_while_ingestion_lags_by_two_minutes_and_then_the_whole_run_is) {
  run.end = whole_seconds(current_time());
  run.start = *run.end - 600s;
  run.nodes = {"lagging", "stepless"};
  const auto ingest = [&](Scrapes scrapes) {
    add_cgroup(on("lagging:9306"), 2, scrapes.last < 600 ? kGiB : 2 * kGiB, scrapes);
    for (const char* instance : {"lagging:9306", "stepless.example.org:9306"})
      add("up", {{"cluster", "lab"}, {"instance", instance}}, 1, scrapes);
    load();
  };
  record();
  BOOST_TEST(contains(sandbox.jobsum({"backfill", "--jobs", id}).out, "1 waiting for samples or steps"));
  ingest({10, 480});
  const Finished early = sandbox.jobsum({"backfill", "--jobs", id});
  BOOST_TEST(early.status == 1);
  BOOST_TEST(contains(early.err, "1 run ended too recently for all samples and steps to be in"));
  BOOST_TEST(sandbox.comment(id) == "");
  const Process worker(sandbox.inside({jobsum_program(), "worker"}));
  ingest({490, 600});
  const Node found = sandbox.stored_summary(id).nodes.at("lagging");
  BOOST_TEST(found.cpu_seconds.value() == 1200);
  BOOST_TEST(found.used_memory_bytes.value() == 2 * kGiB);
}

BOOST_AUTO_TEST_CASE(whatever_samples_come_in_the_token_keeps_its_shape) {
  std::mt19937 random(2027);
  const auto pick = [&](const auto& choices) { return std::data(choices)[random() % std::size(choices)]; };
  const std::array<double, 14> values{0,   -1,   1e-7, 0.5,  1,      64,  100,
                                      101, 4096, 3e9,  9e15, 1.8e19, NAN, INFINITY};
  const std::array metrics{"cgroup_cpu_total_seconds",
                           "cgroup_memory_rss_bytes",
                           "cgroup_memory_shmem_bytes",
                           "cgroup_memory_total_bytes",
                           "cgroup_cpus",
                           "nvidia_gpu_duty_cycle",
                           "nvidia_gpu_graphics_util_percent",
                           "nvidia_gpu_memory_used_bytes",
                           "nvidia_gpu_memory_total_bytes",
                           "nvidia_gpu_power_usage_milliwatts"};
  Words ids;
  for (int job = 0; job < 300; ++job) {
    ids.push_back(id = std::to_string(++run.id));
    run.nodes = pick(std::array{Words{"n1"}, Words{"n1", "n2", "n3"}});
    run.allocation = {pick(std::array{1, 5, 64}), pick(std::array{0.0, kMiB, 8 * kGiB}),
                      pick(std::array{0, 1, 3})};
    for (int stream = 0; stream < 4; ++stream) {
      const Labels labels = on(pick(std::array{"n1:1", "n2.x:1", "[::1]:1", R"(\"é\\)", ""})) +
                            Labels{{"replica", std::to_string(stream)},
                                   {"minor_number", pick(std::array{"", "0", "1"})},
                                   {"GPU_I_ID", pick(std::array{"", "", "2"})}};
      const Scrapes scrapes{pick(std::array{-40.0, 0.001, 300.0, 600.0}),
                            pick(std::array{20.0, 600.0, 700.0}), pick(std::array{7.0, 30.0, 500.0})};
      for (const char* metric : metrics) {
        const double usual = pick(values);
        if (random() % 5 > 0 && scrapes.first <= scrapes.last)
          add(
              metric, labels, [&](double) { return random() % 3 > 0 ? usual : pick(values); }, scrapes);
      }
    }
    add_record(fmt::format(R"("suspended": {})", pick(std::array{0, 0, 500})));
  }
  load();
  BOOST_TEST(contains(
      sandbox.jobsum({"backfill", "--jobs", fmt::format("{}", fmt::join(ids, ","))}).checked(), " 0 failed"));
  const std::string tokens = sandbox.sql(fmt::format(
      "SELECT admin_comment FROM lab_job_table WHERE id_job IN ({}) AND admin_comment != 'JS1:None'",
      fmt::join(ids, ",")));
  BOOST_TEST(split(tokens, "\n").size() > 200U);
  for (const std::string_view token : split(tokens, "\n")) BOOST_TEST(has_classic_shape(std::string(token)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
