#include <atomic>
#include <future>

#include "counting/cache.hpp"
#include "counting/census.hpp"
#include "counting/sdiag.hpp"
#include "jobsum/core/error.hpp"
#include "support/checks.hpp"
#include "support/exporter.hpp"

namespace jobsum::test {
namespace {

Scrape scrape_of_totals(const exporter::Totals& totals) {
  exporter::Snapshot snapshot;
  totals.write(snapshot, {"cluster", "lab"});
  return Scrape(snapshot.text());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(cluster_counting)

using exporter::Totals;

struct Census {
  slurm::QueuedJob& add_job(const std::string& name, std::string_view requested) {
    return state.jobs->emplace_back(slurm::QueuedJob{.name = name,
                                                     .partition = "a",
                                                     .state = "PENDING",
                                                     .pending_reason = "Priority",
                                                     .requested = slurm::parse_named_allocation(requested)});
  }
  slurm::ClusterNode& add_node(const std::string& condition, const Words& partitions) {
    return state.nodes->emplace_back(
        slurm::ClusterNode{.state = condition, .partitions = partitions, .cpus = 8, .allocated_cpus = 0});
  }
  [[nodiscard]] Scrape take(const exporter::Detail& detail = {}) const {
    return scrape_of_totals(exporter::take_census(state, detail));
  }

  slurm::ClusterState state{std::vector<slurm::QueuedJob>(), std::vector<slurm::ClusterNode>()};
};

struct Readings {
  static constexpr Time kMidnight = std::chrono::sys_days(std::chrono::March / 1 / 2026);

  Scrape read() {
    Totals totals;
    sdiag.count(totals, now);
    return scrape_of_totals(totals);
  }
  double read(const std::string& name) { return read().value("slurm_sdiag_" + name).value(); }

  slurm::Statistics now{.taken = kMidnight - 1h, .last_reset = kMidnight - 3h};
  exporter::Sdiag sdiag;
};

BOOST_AUTO_TEST_CASE(memory_prefixes_are_binary_and_what_is_unreadable_is_unknown) {
  const auto memory = [](const char* tres) { return slurm::parse_named_allocation(tres).memory_bytes; };
  BOOST_TEST(memory("cpu=1,mem=100M,vmem=7G").value() == 100 * kMiB);
  BOOST_TEST(memory("mem=64G,gres/gpumem=1G").value() == 64 * kGiB);
  BOOST_TEST(memory("mem=1.50T").value() == 1536 * kGiB);
  for (const char* tres : {"", "cpu=1", "mem=", "mem=G", "mem=-1M", "mem=nan", "mem=18446744073709551614M"})
    BOOST_TEST(!memory(tres).has_value(), tres);
}

BOOST_AUTO_TEST_CASE(gpus_are_read_from_every_form_of_gres) {
  const std::map<std::string, slurm::GpusByType> cases{
      {"gpu:4(S:0-1)", {{"", 4}}},
      {"gpu", {{"", 1}}},
      {"gpu:v100", {{"v100", 1}}},
      {"gpu:(null):2(IDX:0,3),shard:8", {{"", 2}}},
      {"gpu:a100:1(S:0),gpu:1g.5gb:7(S:0,2),gpu:a100:2(S:1)", {{"a100", 3}, {"1g.5gb", 7}}},
      {"gpu:3090:0(IDX:N/A)", {{"3090", 0}}},
      {"gpu:t4:no_consume:1K", {{"t4", 1024}}},
      {"gpumem:80G,mps:100", {}},
  };
  for (const auto& each : cases) BOOST_TEST((slurm::parse_gpus(each.first) == each.second), each.first);
}

BOOST_FIXTURE_TEST_CASE(an_array_counts_by_task_and_a_request_that_nobody_states_has_no_series, Census) {
  add_job("one", "cpu=1,node=1");
  add_job("many", "cpu=4,node=2").tasks = 100;
  const Scrape scrape = take();
  BOOST_TEST(scrape.value("slurm_jobs_num").value() == 101);
  BOOST_TEST(scrape.value("slurm_jobs_pending_by_reason", {{"reason", "Priority"}}).value() == 101);
  BOOST_TEST(scrape.value("slurm_jobs_cpus_req").value() == 401);
  BOOST_TEST(scrape.value("slurm_jobs_nodes_req").value() == 201);
  BOOST_TEST(lacks(scrape.text, "mem_req"));
  BOOST_TEST(lacks(scrape.text, "_alloc"));
}

BOOST_FIXTURE_TEST_CASE(names_that_are_escaped_alike_share_one_series, Census) {
  add_job("\xff", "");
  add_job("\\xff", "");
  BOOST_TEST(take({.job_name = true}).value("slurm_jobs_num", {{"name", "\\xff"}}).value() == 2);
}

BOOST_FIXTURE_TEST_CASE(a_node_counts_in_each_partition_but_once_in_the_cluster, Census) {
  add_node("idle~", {"a", "b"}).gpus = {{"a100", 4}};
  add_node("idle~", {}).allocated_gpus = {{"", 0}};
  const Scrape scrape = take();
  for (const char* partition : {"a", "b"}) {
    const LabelValues labels{{"partition", partition}, {"state", "idle"}, {"flag", "powered_down"}};
    BOOST_TEST(scrape.value("slurm_nodes_state", labels).value() == 1);
    BOOST_TEST(scrape.value("slurm_nodes_gpus", {{"partition", partition}}).value() == 4);
  }
  BOOST_TEST(scrape.value("slurm_cluster_nodes").value() == 2);
  BOOST_TEST(scrape.value("slurm_cluster_gpus").value() == 4);
  BOOST_TEST(scrape.value("slurm_cluster_gpus_alloc").value() == 0);
}

BOOST_FIXTURE_TEST_CASE(zeros_come_on_request_but_never_for_the_unknown, Census) {
  add_node("down*", {"a"});
  BOOST_TEST(lacks(take().text, "slurm_nodes_cpus_alloc"));
  const Scrape scrape = take({.zeros = true});
  BOOST_TEST(scrape.value("slurm_nodes_cpus_alloc").value() == 0);
  BOOST_TEST(lacks(scrape.text, "cpu_load"));
  BOOST_TEST(lacks(scrape.text, "mem_free"));
}

BOOST_FIXTURE_TEST_CASE(each_statistic_has_its_own_metric_and_times_are_in_seconds, Readings) {
  const std::map<std::string, std::uint64_t*> fields{
      {"server_threads", &now.server_thread_count},
      {"agent_queue_size", &now.agent_queue_size},
      {"agents", &now.agent_count},
      {"agent_threads", &now.agent_thread_count},
      {"dbd_agent_queue_size", &now.dbd_agent_queue_size},
      {"schedule_cycle_max_seconds", &now.schedule_cycle_max},
      {"schedule_cycle_since_reset_seconds", &now.schedule_cycle_sum},
      {"schedule_cycles_since_reset", &now.schedule_cycle_counter},
      {"schedule_queue_length", &now.schedule_queue_len},
      {"jobs_submitted_since_reset", &now.jobs_submitted},
      {"jobs_started_since_reset", &now.jobs_started},
      {"jobs_completed_since_reset", &now.jobs_completed},
      {"jobs_canceled_since_reset", &now.jobs_canceled},
      {"jobs_failed_since_reset", &now.jobs_failed},
      {"jobs_pending", &now.jobs_pending},
      {"jobs_running", &now.jobs_running},
      {"bf_backfilled_jobs_since_reset", &now.bf_backfilled_jobs},
      {"bf_cycles_since_reset", &now.bf_cycle_counter},
      {"bf_cycle_since_reset_seconds", &now.bf_cycle_sum},
      {"bf_cycle_max_seconds", &now.bf_cycle_max},
      {"bf_queue_length", &now.bf_queue_len},
  };
  std::uint64_t next = 0;
  for (const auto& field : fields) *field.second = ++next;
  for (const auto& field : fields) {
    const double per_unit = field.first.ends_with("_seconds") ? 1e6 : 1;
    BOOST_TEST(read(field.first) == static_cast<double>(*field.second) / per_unit, field.first);
  }
  BOOST_TEST(near(read("bf_cycle_mean_seconds"),
                  read("bf_cycle_since_reset_seconds") / read("bf_cycles_since_reset"), 1e-15));
  BOOST_TEST(read().objections() == Words{}, boost::test_tools::per_element());
}

BOOST_FIXTURE_TEST_CASE(a_counter_starts_at_zero_and_runs_on_through_midnight, Readings) {
  now.jobs_submitted = 5;
  now.bf_backfilled_jobs = 40;
  BOOST_TEST(read("jobs_submitted_total") == 0);
  now.jobs_submitted = 7;
  BOOST_TEST(read("jobs_submitted_total") == 2);
  // The new day's count has passed the old, so the values alone do not show the reset.
  now.last_reset = kMidnight + 1s;
  now.jobs_submitted = 30;
  now.bf_backfilled_jobs = 41;
  BOOST_TEST(read("jobs_submitted_total") == 32);
  BOOST_TEST(read("jobs_submitted_since_reset") == 30);
  BOOST_TEST(read("bf_backfilled_jobs_total") == 1);
}

BOOST_FIXTURE_TEST_CASE(a_wrap_of_32_bits_spoils_neither_the_counter_nor_the_mean, Readings) {
  now.schedule_cycle_sum = 4'294'000'000;
  read();
  now.schedule_cycle_sum = static_cast<std::uint32_t>(4'300'000'000);
  now.schedule_cycle_counter = 8600;
  BOOST_TEST(read("schedule_cycle_seconds_total") == 6);
  BOOST_TEST(read("schedule_cycle_mean_seconds") == 0.5);
  now.last_reset = kMidnight;
  now.schedule_cycle_sum = 1'000'000;
  BOOST_TEST(read("schedule_cycle_seconds_total") == 7);
  BOOST_TEST(read("schedule_cycle_since_reset_seconds") == 1);
}

BOOST_FIXTURE_TEST_CASE(a_reset_from_a_high_count_or_within_the_same_second_is_no_wrap, Readings) {
  now.schedule_cycle_sum = 4'000'000'000;
  read();
  now.last_reset = kMidnight;
  now.schedule_cycle_sum = 2'000'000;
  BOOST_TEST(read("schedule_cycle_seconds_total") == 2);
  now.schedule_cycle_sum = 1'000'000;
  BOOST_TEST(read("schedule_cycle_seconds_total") == 3);
}

BOOST_FIXTURE_TEST_CASE(rpcs_are_counted_across_a_restart_that_empties_their_table, Readings) {
  now.rpcs = {{"PING", 10, 0}};
  read();
  now.rpcs = {{"PING", 12, 500'000}};
  BOOST_TEST(read("rpc_seconds_total") == 0.5);
  now.last_reset = Time();  // slurmctld's first second
  now.rpcs = {{"SUBMIT", 3, 0}};
  BOOST_TEST(read().value("slurm_sdiag_rpcs_total", {{"type", "PING"}}).value() == 2);
  now.last_reset = kMidnight - 2h;
  now.rpcs = {{"SUBMIT", 4, 0}, {"PING", 20, 0}};
  const Scrape scrape = read();
  BOOST_TEST(scrape.value("slurm_sdiag_rpcs_total", {{"type", "PING"}}).value() == 22);
  BOOST_TEST(scrape.value("slurm_sdiag_rpcs_total", {{"type", "SUBMIT"}}).value() == 4);
}

BOOST_FIXTURE_TEST_CASE(without_cycles_there_is_no_mean, Readings) {
  now.schedule_cycle_counter = 30;
  BOOST_TEST(read("schedule_cycles_per_minute") == 0.25);
  BOOST_TEST(lacks(read().text, "bf_cycle_mean"));
}

BOOST_AUTO_TEST_CASE(a_failed_load_is_not_repeated_within_the_period) {
  std::atomic loads = 0;
  const auto fail = [&]() -> Totals {
    ++loads;
    throw Error("a load that is meant to fail");
  };
  exporter::Cache cache(fail, {.period = 1h, .timeout = 1h});
  for (int scrape = 0; scrape < 3; ++scrape) BOOST_TEST(cache.get() == nullptr);
  BOOST_TEST(loads == 1);
}

BOOST_AUTO_TEST_CASE(a_load_that_hangs_gets_no_second_beside_it_and_counts_when_it_ends) {
  std::atomic loads = 0;
  std::promise<void> answer;
  const std::shared_future<void> answered = answer.get_future();
  const auto hang = [&] {
    ++loads;
    answered.wait();
    return Totals();
  };
  exporter::Cache cache(hang, {.period = 1h, .timeout = 10ms});
  for (int scrape = 0; scrape < 3; ++scrape) BOOST_TEST(cache.get() == nullptr);
  answer.set_value();
  BOOST_TEST(eventually([&] { return cache.get() != nullptr; }));
  BOOST_TEST(loads == 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
