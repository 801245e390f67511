#include <fmt/ranges.h>

#include "jobsum/config/settings.hpp"
#include "support/checks.hpp"
#include "support/jobs.hpp"
#include "support/process.hpp"

namespace jobsum::test {
namespace advice {

std::string in_brief(const report::Advice& advice) {
  std::vector<std::string> words;
  for (const report::Finding& finding : advice.findings) {
    words.push_back(finding.kind + (finding.tone == report::Tone::alarm ? "!" : ""));
  }
  for (const std::string& line : advice.sbatch_lines()) words.push_back(line.substr(line.find(' ') + 1));
  return fmt::format("{}", fmt::join(words, " "));
}

struct Advised {
  /// The kinds, with "!" for the strong ones, and then the options.
  [[nodiscard]] std::string advice() const { return in_brief(report::advise(job, settings)); }
  Node& node(const std::string& name = "n1") { return job.summary->nodes.at(name); }

  report::Advice with_rules(const std::string& lua) {
    write_file(settings.rules_file = folder / "rules.lua", lua);
    return report::advise(job, settings);
  }

  report::Job job = make_job();
  AdviceSettings settings;
  TemporaryFolder folder;
};

}  // namespace advice

BOOST_FIXTURE_TEST_SUITE(advice, Advised)

BOOST_AUTO_TEST_CASE(a_job_that_used_what_it_asked_for_gets_none) {
  BOOST_TEST(advice() == "");
  BOOST_TEST(contains(text_of(job), "Nothing to suggest."));
}

BOOST_AUTO_TEST_CASE(gpus_are_judged_by_their_mean_and_only_zero_is_unused) {
  Gpu& gpu = add_gpu(job, 25);
  set_busy_cpus(job, 1);
  for (const auto& [utilization, expected] :
       {std::pair{25.0, ""}, {24.9, "low_gpu"}, {15.0, "low_gpu!"}, {0.04, "low_gpu!"}, {0.0, "idle_gpu!"}}) {
    gpu.utilization_percent = utilization;
    BOOST_TEST(advice() == expected);
  }
  add_gpu(job, 90);
  BOOST_TEST(advice() == "idle_gpu! --gres=gpu:1");
  job.summary->shares_gpus = true;
  BOOST_TEST(advice() == "");
}

BOOST_AUTO_TEST_CASE(a_job_that_hung_or_a_session_left_open_is_not_told_to_ask_for_more_time) {
  job.run.state = State::timeout;
  BOOST_TEST(advice() == "timeout! --time=15:00:00");
  add_gpu(job, 2).idle_at_end_seconds = to_seconds(7h);
  BOOST_TEST(advice() == "gpu_went_idle!");
  job.run.name = "sys/dashboard/jupyter";
  BOOST_TEST(advice() == "interactive_gpu!");
}

BOOST_AUTO_TEST_CASE(cores_are_sized_for_the_busiest_span_and_the_tasks_that_ran) {
  set_busy_cpus(job, 3);
  BOOST_TEST(advice() == "low_cpu");
  set_busy_cpus(job, 2);
  BOOST_TEST(advice() == "low_cpu! --ntasks=1 --cpus-per-task=3");
  job.steps.most_tasks = 2;
  BOOST_TEST(advice() == "low_cpu! --ntasks=2 --cpus-per-task=1");
  job.steps.most_tasks = 0;
  set_busy_cpus(job, 1);
  BOOST_TEST(advice() == "serial! --ntasks=1 --cpus-per-task=1");
  job.summary->timeline.cpu = {0, 0, 0, 100};
  BOOST_TEST(advice() == "low_cpu!");
}

BOOST_AUTO_TEST_CASE(fewer_cores_do_not_take_away_memory_that_came_with_them) {
  job.run.asked.memory = Submission::Memory::per_cpu;
  set_busy_cpus(job, 1);
  BOOST_TEST(advice() == "serial! --ntasks=1 --cpus-per-task=1 --mem=8G");
  node().used_memory_bytes = 2 * kGiB;
  BOOST_TEST(advice() == "serial! memory --ntasks=1 --cpus-per-task=1 --mem=3G");
  set_busy_cpus(job, 4);
  BOOST_TEST(advice() == "memory --mem-per-cpu=700M");
}

BOOST_AUTO_TEST_CASE(idle_nodes_are_named_and_memory_is_sized_for_the_fullest_node) {
  job = make_job(3);
  node("n2").used_memory_bytes = node("n3").used_memory_bytes = kMiB;
  BOOST_TEST(advice() == "");
  set_busy_cpus(job, 0.001, "n3");
  node().used_memory_bytes = 4 * kGiB;
  BOOST_TEST(advice() == "idle_node! memory --nodes=2 --mem=5G");
  BOOST_TEST(contains(unwrapped(text_of(job)), "1 of its 3 nodes idle (n3)"));
}

BOOST_AUTO_TEST_CASE(time_and_memory_are_cut_only_for_a_job_that_finished) {
  job.run.time_limit = 48h;
  node().used_memory_bytes = kGiB;
  BOOST_TEST(advice() == "memory time --mem=1300M --time=09:45:00");
  BOOST_TEST(text_of(job).ends_with("\n#SBATCH --mem=1300M\n#SBATCH --time=09:45:00\n"));
  for (const State state : {State::failed, State::cancelled, State::running}) {
    job.run.state = state;
    BOOST_TEST(advice() == "");
  }
  job.run.state = State::out_of_memory;
  BOOST_TEST(advice() == "out_of_memory! --mem=12G");
  job.summary.reset();
  BOOST_TEST(advice() == "out_of_memory! --mem=12G");
}

BOOST_AUTO_TEST_CASE(what_slurm_added_to_a_request_is_not_held_against_the_user) {
  set_busy_cpus(job, 1);
  node().used_memory_bytes = 2 * kGiB;
  const report::Job wasteful = job;
  job.run.asked.cpus = 1;
  BOOST_TEST(advice() == "");
  job = wasteful;
  job.run.asked.exclusive = true;
  BOOST_TEST(advice() == "low_cpu!");
  job = wasteful;
  set_busy_cpus(job, 4);
  BOOST_TEST(advice() == "memory --mem=3G");
  job.run.asked.memory_bytes = 3 * kGiB;
  BOOST_TEST(advice() == "");
  job.run.asked = wasteful.run.asked;
  settings.whole_node_partitions = {job.run.partition};
  BOOST_TEST(advice() == "");
}

BOOST_AUTO_TEST_CASE(gaps_and_brief_runs_get_none) {
  add_gpu(job, 0);
  const report::Job whole = job;
  BOOST_TEST(advice() == "idle_gpu!");
  const std::vector<std::function<void()>> gaps{
      [&] { job.summary->coverage = 0.9; }, [&] { job.run.nodes.emplace_back("n2"); },
      [&] { job.run.allocation.gpus = 2; }, [&] { node().used_memory_bytes.reset(); },
      [&] { job.summary->elapsed_seconds = 299; }};
  for (const auto& make_gap : gaps) {
    job = whole;
    make_gap();
    const report::Advice given = with_rules("function rules.always() return 'x' end");
    BOOST_TEST(in_brief(given) == "");
    BOOST_TEST(given.withheld != "");
  }
}

BOOST_AUTO_TEST_CASE(thresholds_and_links_come_from_the_configuration) {
  const auto parse = [](const std::string& text) {
    return parse_settings("prometheus.url = 'http://p'\n" + text, "j.toml").report;
  };
  BOOST_TEST(contains(
      unwrapped(text_of(job, parse("[advice]\ncpu_low_percent = 99\nlinks.low_cpu = 'https://h/cpu'"))),
      "or other tasks. https://h/cpu"));
  BOOST_TEST(contains(text_of(job, parse("[advice]\ncpu_low_percent = 99\ndisabled = 'low_cpu'")),
                      "Nothing to suggest"));

  BOOST_TEST(contains(error_of([&] { parse("advice.disabled = 'cpu'"); }),
                      "j.toml:2: advice.disabled names \"cpu\""));
  BOOST_TEST(contains(error_of([&] { parse("advice.help_url = 'javascript:x'"); }), "not a web address"));
  BOOST_TEST(contains(error_of([&] { parse("advice.gpu_low_percent = 101"); }), "give 0 to 100"));
}

BOOST_AUTO_TEST_CASE(the_example_rules_work) {
  settings.rules_file = source_path("scripts/examples/rules.lua");
  job.run.partition = "gpu";
  BOOST_TEST(advice() == "");
  add_gpu(job, 10).used_memory_bytes = 3 * kGiB;
  BOOST_TEST(advice() == "low_gpu! fits_a_mig_slice --partition=mig");
  job = make_job(4);
  BOOST_TEST(advice() == "spread_over_too_many_nodes --nodes=1");
}

BOOST_AUTO_TEST_CASE(a_broken_rule_is_named_and_the_others_go_on) {
  for (const auto& [body, cause] : {std::pair{"while true do end", "over 1000000 steps"},
                                    {"local s = 'x' while true do s = s .. s end", "not enough memory"},
                                    {"io.open('x')", "global 'io'"},
                                    {"os.time()", "global 'os'"},
                                    {"dofile('x')", "global 'dofile'"},
                                    {"require('x')", "global 'require'"},
                                    {"pcall(error)", "global 'pcall'"},
                                    {"error({})", "table"},
                                    {"return {}", "not text"},
                                    {"return 'x', 'rm'", "no option"}}) {
    const report::Advice given = with_rules(
        fmt::format("function rules.bad(job) {} end\nfunction rules.good(job) return job.id end", body));
    BOOST_TEST(in_brief(given) == "good");
    BOOST_TEST_REQUIRE(given.broken_rules.size() == 1U);
    BOOST_TEST(contains(given.broken_rules[0], "the rule bad in "));
    BOOST_TEST(contains(given.broken_rules[0], cause));
  }
  BOOST_TEST(contains(with_rules("\nfunction (").broken_rules.at(0), "rules.lua:2:"));
  BOOST_TEST(contains(with_rules("while true do end").broken_rules.at(0), "steps"));
  BOOST_TEST(contains(with_rules("").broken_rules.at(0), "it has no rule"));
}

BOOST_AUTO_TEST_CASE(an_array_gets_one_request_that_fits_its_largest_task) {
  node().used_memory_bytes = kGiB;
  std::vector<report::Job> tasks(5, job);
  const auto request = [&] { return in_brief(report::advise_array(tasks, settings)); };
  tasks[1].summary->nodes["n1"].used_memory_bytes = 3 * kGiB;
  BOOST_TEST(request() == "time memory --time=09:45:00 --mem=4G");
  for (report::Job& task : tasks) set_busy_cpus(task, 1);
  BOOST_TEST(request() == "time memory low_cpu --time=09:45:00 --mem=4G --ntasks=1 --cpus-per-task=1");
  tasks[2].summary.reset();
  BOOST_TEST(request() == "time --time=09:45:00");
  for (report::Job& task : tasks) task.run.time_limit = 8h + 1min;
  BOOST_TEST(request() == "time --time=08:01:00");
  tasks[4].run.time_limit = 10h;
  tasks[3].run.state = State::out_of_memory;
  tasks[4].run.state = State::timeout;
  BOOST_TEST(request() == "timeout! out_of_memory! --time=15:00:00 --mem=12G");
  add_gpu(tasks[0], 0);
  BOOST_TEST(request().starts_with("idle_gpu! "));
  tasks[0].running = true;
  BOOST_TEST(request() == "");
}

BOOST_AUTO_TEST_CASE(an_array_of_brief_tasks_gets_no_request_from_their_few_samples) {
  settings.min_run_time = 9h;
  BOOST_TEST(in_brief(report::advise_array({&job, 1}, settings)) == "");
}

BOOST_AUTO_TEST_CASE(an_array_whose_node_list_is_unreadable_is_not_told_a_size_of_memory) {
  job.run.asked.memory = Submission::Memory::per_cpu;
  job.run.nodes.clear();
  BOOST_TEST(in_brief(report::advise_array({&job, 1}, settings)) == "time --time=09:45:00");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
