#include <random>

#include "jobsum/core/js1.hpp"
#include "jobsum/pipeline/summarize.hpp"
#include "support/checks.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {
namespace figures {

/// A run of 600 s, whose cgroup is scraped at 10, 40, ... 580 s.
struct Case {
  Run run = make_run(1, kStart, 600s);
  DeviceSamples cgroup = make_cgroup("n1", 10, 600);
  std::vector<DeviceSamples> others;
  MemorySource source;

  Reduction reduce(Instant settled = Instant::max()) {
    source.devices = {{1, cgroup}};
    for (const DeviceSamples& device : others) source.devices.emplace(1, device);
    return summarize(source, std::array<const Run*, 1>{&run}, settled).front();
  }
  Summary summary() { return reduce().summary.value(); }
  Node node() { return summary().nodes.at("n1"); }
  Samples& counter() { return cgroup.samples.of(Quantity::cpu_seconds); }

  Gpu gpu(Samples utilization) {
    run.allocation.gpus = 1;
    others = {make_gpu("n1", "0", std::move(utilization))};
    return node().gpus.at("0");
  }
};

double up(double /*second*/) { return 1; }

}  // namespace figures

BOOST_FIXTURE_TEST_SUITE(figures, Case)

BOOST_AUTO_TEST_CASE(cpu_time_is_carried_to_the_end_at_the_last_rate) {
  counter().back().value += 30;  // The last step runs at 3 CPUs.
  BOOST_TEST(node().cpu_seconds.value() == 2 * 580 + 30 + 3 * 20);
  BOOST_TEST(summary().coverage.value() == 1);
}

BOOST_AUTO_TEST_CASE(the_kernels_peak_and_kills_are_stored_but_not_those_from_before_a_resize) {
  BOOST_TEST(!node().peak_memory_bytes.has_value());
  cgroup.samples.of(Quantity::memory_peak) = {{kStart + 10s, 3 * kGiB}};
  cgroup.samples.of(Quantity::oom_kills) = {{kStart + 10s, 1}, {kStart + 70s, 3}};
  const Totals stored = js1::decode(js1::encode(summary())).totals();
  BOOST_TEST(stored.peak_memory_bytes.value() == 3 * kGiB);
  BOOST_TEST(stored.used_memory_bytes.value() == kGiB);
  BOOST_TEST(stored.oom_kills.value() == 3);

  run.follows_resize = true;
  BOOST_TEST(!node().peak_memory_bytes.has_value());
  BOOST_TEST(node().oom_kills.value() == 2);
}

BOOST_AUTO_TEST_CASE(cpu_time_is_carried_for_one_interval_at_most_and_rounded_down) {
  run.end = kStart + 620s;
  counter().front().value = 0.0;
  for (Sample& sample : counter()) sample.value += 0.09;
  BOOST_TEST(node().cpu_seconds.value() == 2 * 580 + 2 * 30);
}

BOOST_AUTO_TEST_CASE(one_sample_is_carried_at_the_mean_since_the_start) {
  run.end = kStart + 60s;
  cgroup = make_cgroup("n1", 40, 40);
  BOOST_TEST(node().cpu_seconds.value() == 120);
}

BOOST_AUTO_TEST_CASE(a_counter_is_summed_across_a_reset_but_a_failed_read_or_a_spike_is_none) {
  counter()[3].value = 0;
  counter()[5].value = 1e11;
  BOOST_TEST(node().cpu_seconds.value() == 1200);
  counter() =
      every_30s(10, 600, [](double second) { return second < 300 ? 2 * second : 2 * (second - 300); });
  BOOST_TEST(node().cpu_seconds.value() == 2 * 280 + 2 * 300);
}

BOOST_AUTO_TEST_CASE(after_a_resize_the_counter_does_not_start_from_zero) {
  run.follows_resize = true;
  for (Sample& sample : counter()) sample.value += 5000;
  BOOST_TEST(node().cpu_seconds.value() == 1200);
}

BOOST_AUTO_TEST_CASE(a_tail_in_which_the_exporter_was_down_is_scaled_and_stated) {
  cgroup = make_cgroup("n1", 10, 310);
  BOOST_TEST(node().cpu_seconds.value() == 1200);
  BOOST_TEST(node().measured_cpu_seconds.value() == 620);
  BOOST_TEST(near(summary().coverage, 0.54, 0.01));
  BOOST_TEST(!summary().timeline.cpu.back().has_value());
}

BOOST_AUTO_TEST_CASE(a_tail_in_which_the_exporter_was_up_and_the_cgroup_gone_is_idle) {
  cgroup = make_cgroup("n1", 10, 310);
  cgroup.scrapes = every_30s(10, 600, up);
  BOOST_TEST(node().cpu_seconds.value() == 620 + 60);
  BOOST_TEST(!node().measured_cpu_seconds.has_value());
  BOOST_TEST(summary().coverage.value() == 1);
  BOOST_TEST(summary().timeline.cpu.back().value() == 0);
}

BOOST_AUTO_TEST_CASE(one_missed_scrape_is_forgiven_and_a_longer_gap_is_not) {
  counter().erase(counter().begin() + 5);
  BOOST_TEST(summary().coverage.value() == 1);
  counter().erase(counter().begin() + 5);
  BOOST_TEST(summary().coverage.value() == 0.9);
  BOOST_TEST(node().cpu_seconds.value() == 1200);
}

BOOST_AUTO_TEST_CASE(capacities_above_the_allocation_give_way_to_slurms_which_is_raised_to_the_usage) {
  run.nodes = {"n1", "n2"};
  cgroup.samples.of(Quantity::cpus).front().value = 128;
  cgroup.samples.of(Quantity::memory_total).clear();
  BOOST_TEST(node().cpus.value() == 2);
  BOOST_TEST(node().total_memory_bytes.value() == 4 * kGiB);
  counter() = every_30s(10, 600, [](double second) { return 2.5 * second; });
  cgroup.samples.of(Quantity::memory_used).back().value = 5 * kGiB;
  BOOST_TEST(node().cpus.value() == 3);
  BOOST_TEST(node().total_memory_bytes.value() == 5 * kGiB);
}

BOOST_AUTO_TEST_CASE(suspended_time_is_not_elapsed_time) {
  run.suspended = 200s;
  BOOST_TEST(summary().elapsed_seconds == 400);
}

BOOST_AUTO_TEST_CASE(a_gpu_that_was_used_at_all_is_not_at_zero) {
  BOOST_TEST(gpu(every_30s(10, 600, [](double second) {
               return second == 40 ? 0.8 : 0;
             })).utilization_percent.value() == 0.1);
  BOOST_TEST(gpu(every_30s(10, 600, [](double) { return 0; })).utilization_percent.value() == 0);
}

BOOST_AUTO_TEST_CASE(a_gpus_idle_time_at_the_end_is_unknown_if_nobody_saw_the_end) {
  const auto busy_then_idle = [](double second) { return second < 150 ? 80 : 0; };
  BOOST_TEST(gpu(every_30s(10, 600, busy_then_idle)).idle_at_end_seconds.value() == 600 - 160);
  BOOST_TEST(gpu(every_30s(10, 600, busy_then_idle)).idle_percent.value() == 75);
  BOOST_TEST(!gpu(every_30s(10, 300, busy_then_idle)).idle_at_end_seconds.has_value());
}

BOOST_AUTO_TEST_CASE(the_timeline_has_no_more_buckets_than_samples_and_keeps_peaks) {
  cgroup.samples.of(Quantity::memory_used).back().value = 6 * kGiB;
  const Timeline timeline = summary().timeline;
  BOOST_TEST((timeline.cpu == std::vector<Figure>(16, 50)));
  BOOST_TEST(timeline.memory.front().value() == 13);
  BOOST_TEST(timeline.memory.back().value() == 75);
  BOOST_TEST(timeline.gpu.empty());
}

BOOST_AUTO_TEST_CASE(an_earlier_exporter_wins_unless_a_later_one_saw_clearly_more) {
  others = {make_cgroup("n1", 10, 600)};
  others[0].rank = 1;
  others[0].samples.of(Quantity::memory_used).back().value = 2 * kGiB;
  BOOST_TEST(node().used_memory_bytes.value() == kGiB);
  cgroup = make_cgroup("n1", 400, 600);
  BOOST_TEST(node().used_memory_bytes.value() == 2 * kGiB);
}

BOOST_AUTO_TEST_CASE(a_node_that_changed_exporters_is_not_idle_after_the_change) {
  cgroup = make_cgroup("n1", 10, 430);
  cgroup.scrapes = every_30s(10, 600, up);
  others = {make_cgroup("n1", 460, 600)};
  others[0].rank = 1;
  BOOST_TEST(node().cpu_seconds.value() == 1200);
}

BOOST_AUTO_TEST_CASE(a_run_is_ready_once_every_exporter_has_a_sample_from_its_last_interval) {
  BOOST_TEST(reduce(kStart).ready);
  cgroup = make_cgroup("n1", 10, 550);
  BOOST_TEST(!reduce(kStart).ready);
  source.ingested["n1"] = kStart + 570s;
  BOOST_TEST(!reduce(kStart).ready);
  source.ingested["n1"] = kStart + 580s;
  BOOST_TEST(reduce(kStart).ready);

  run.nodes = {"n1", "n2"};
  BOOST_TEST(!reduce(kStart).ready);
  BOOST_TEST(reduce(kStart + 600s).ready);
  source.ingested["n2"] = kStart + 590s;
  BOOST_TEST(reduce(kStart).ready);
  BOOST_TEST(summary().missing_nodes == std::vector<std::string>{"n2"});
}

BOOST_AUTO_TEST_CASE(a_record_that_lists_fewer_nodes_than_it_was_given_is_not_ready_and_never_complete) {
  run.allocation.nodes = 2;
  BOOST_TEST(!reduce(kStart).ready);
  BOOST_TEST(summary().coverage.value() == 0.5);
}

BOOST_AUTO_TEST_CASE(a_summary_of_a_noisy_day_keeps_within_its_budget_of_bytes) {
  std::mt19937 random(7);
  const auto wandering = [&](double most) {
    return [&, most, level = 0.5](double) mutable {
      level = std::clamp(level + std::normal_distribution(0.0, 0.03)(random), 0.05, 0.95);
      return std::round(most * level);
    };
  };
  run = make_run(1, kStart, 24h);
  run.nodes = {"della-r12c3n14"};
  cgroup = make_cgroup(run.nodes[0], 10, 86'400);
  cgroup.samples.of(Quantity::memory_used) = every_30s(10, 86'400, wandering(8 * kGiB));
  counter() = every_30s(
      10, 86'400, [total = 0.0, step = wandering(120)](double) mutable { return total += step(0) + 0.123; });
  BOOST_TEST(summary().timeline.cpu.size() == 32U);
  BOOST_TEST(js1::encode(summary()).size() <= 450U);

  run.allocation.gpus = 4;
  for (const char* id : {"0", "1", "2", "3"}) {
    DeviceSamples& device =
        others.emplace_back(make_gpu(run.nodes[0], id, every_30s(10, 86'400, wandering(100))));
    device.model = "NVIDIA A100-SXM4-80GB";
    device.samples.of(Quantity::memory_used) =
        every_30s(10, 86'400,
                  [mib = wandering(81'000 - std::stoi(id) * 777)](double) mutable { return mib(0) * kMiB; });
    device.samples.of(Quantity::power) = every_30s(10, 86'400, wandering(400));
    device.samples.of(Quantity::sm_activity) = every_30s(10, 86'400, wandering(100));
  }
  BOOST_TEST(js1::encode(summary()).size() <= 800U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
