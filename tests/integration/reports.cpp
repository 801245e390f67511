#include <fmt/format.h>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "support/jobs.hpp"
#include "support/scene.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {
namespace reports {

struct Reported : Scene {
  /// A record whose summary has that many of 4 cores busy, and 2 GiB of 8 used.
  void record_stored(double busy_cpus, const std::string& more = "") {
    const std::string token = token_of(fmt::format(
        R"({{"nodes":{{"n1":{{"cpus":4,"total_memory":{},"used_memory":{},"total_time":{}}}}},"gpus":0,"total_time":600}})",
        8 * kGiB, 2 * kGiB, 600 * busy_cpus));
    record(fmt::format(R"("comment": "{}"{}{})", token, more.empty() ? "" : ", ", more));
  }
  void next_run() {
    run.start = *run.end + 1min;
    run.end = *run.start + 10min;
  }
  [[nodiscard]] std::string shown(const Words& words) const {
    return unwrapped(sandbox.jobsum(words).checked());
  }
  [[nodiscard]] std::string usage(const Words& words) const {
    return sandbox
        .jobsum(Words{"usage", "--since", format_time(*run.end - 1h), "--until", format_time(*run.end)} +
                words)
        .checked();
  }
};

}  // namespace reports

BOOST_FIXTURE_TEST_SUITE(reports, Reported)

BOOST_AUTO_TEST_CASE(the_task_that_keeps_the_arrays_id_has_its_own_summary) {
  add_cgroup(on("n1:9306"), 1);
  record(R"("array": [)" + id + ", 4]");
  ++run.id;
  add_cgroup(on("n1:9306") + Labels{{"jobid", std::to_string(run.id)}}, 3);
  record(R"("array": [)" + id + ", 3]");
  BOOST_TEST(contains(shown({"-f", id}), "CPU utilization 2 25.0% 50.0% 70.0% 75.0%"));
  sandbox.jobsum({"backfill", "--jobs", id + "_4"}).checked();
  BOOST_TEST(sandbox.comment(id + "_3") == "");
  BOOST_TEST(contains(shown({id + "_4"}), "(efficiency=25.0%)"));
  BOOST_TEST(contains(shown({std::to_string(run.id)}), "(efficiency=75.0%)"));
  BOOST_TEST(contains(shown({id}), "Tasks: 2: 2 COMPLETED"));
  BOOST_TEST(contains(shown({id}), "No summary for 1 ended task"));
  BOOST_TEST("JS1:" + shown({"-b", id}) == sandbox.comment(id + "_4"));
}

BOOST_AUTO_TEST_CASE(a_het_job_is_shown_by_component) {
  record_stored(1, R"("het": [)" + id + ", 0]");
  ++run.id;
  record_stored(3, R"("het": [)" + id + ", 1]");
  BOOST_TEST(contains(shown({id + "+1"}), "(efficiency=75.0%)"));
  BOOST_TEST(shown({id}) == shown({id + "+0", id + "+1"}));
}

BOOST_AUTO_TEST_CASE(each_run_of_a_requeued_job_can_be_shown_and_a_running_one_is_live) {
  for (const double busy_cpus : {1, 2}) {
    record_stored(busy_cpus, R"("state": "REQUEUED")");
    next_run();
  }
  run.start = whole_seconds(current_time()) - 10min;
  run.end.reset();
  add_cgroup(on("n1:9306"), 3, 5 * kGiB);
  record_stored(1, R"("state": "RUNNING")");
  BOOST_TEST(contains(shown({id}), "State: RUNNING Run: 3 of 3"));
  BOOST_TEST(contains(shown({id}), "(efficiency=75.0%)"));
  BOOST_TEST(contains(shown({id, "--run", "1"}), "(efficiency=25.0%)"));
  BOOST_TEST(contains(shown({id, "--run", "2"}), "(efficiency=50.0%)"));
  BOOST_TEST(contains(sandbox.jobsum({id, "--run", "4"}).err, "it has no run 4; its last is 3"));
}

BOOST_AUTO_TEST_CASE(gpus_are_counted_once_and_shards_are_marked_as_shared) {
  for (const std::string gres : {"gpu:a100=1", "gpu=1,gpu:a100=1", "shard=2"}) {
    id = std::to_string(++run.id);
    add_cgroup(on("n1:9306"));
    add_gpu(on("n1:9445"), 0);
    record(R"("gres": ")" + gres + '"');
    const bool shared = gres == "shard=2";
    const std::string report = shown({id});
    BOOST_TEST(
        contains(report, shared ? "GPU utilization per node (shared with other jobs)" : "GPUs: 1 Start"));
    BOOST_TEST(static_cast<bool>(contains(report, "did not use any GPU")) == !shared);
  }
}

BOOST_AUTO_TEST_CASE(an_exclusive_node_shows_what_was_allocated_and_gets_no_advice_to_ask_for_less) {
  run.allocation.cpus = 16;
  record_stored(4, R"("asked": "1=4,2=8192", "limit_minutes": 4294967295)");
  const std::string report = shown({id});
  BOOST_TEST(contains(report, "CPU Cores: 16 (4 requested)"));
  BOOST_TEST(contains(report, "Time Limit: UNLIMITED"));
  BOOST_TEST(contains(report, "Nothing to suggest."));

  run.allocation.cpus = 4;
  ++run.id;
  record_stored(4);
  BOOST_TEST(contains(shown({std::to_string(run.id)}), "#SBATCH --mem=3G #SBATCH --time=00:15:00"));
}

BOOST_AUTO_TEST_CASE(a_bad_id_or_a_job_that_never_ran_does_not_stop_the_rest) {
  record_stored(2);
  const std::string cancelled = std::to_string(++run.id);
  run.start.reset();
  record(R"("state": "CANCELLED")");
  const Finished all = sandbox.jobsum({"12x", cancelled, "99", id});
  BOOST_TEST(all.status == 2);
  BOOST_TEST(contains(all.out, "Never ran"));
  BOOST_TEST(contains(all.out, "(efficiency=50.0%)"));
  BOOST_TEST(contains(all.err, "\"12x\" is not a job id"));
  BOOST_TEST(contains(all.err, "job 99: cluster lab has no such job"));
  BOOST_TEST(sandbox.jobsum({cancelled, id}).status == 1);
  BOOST_TEST(shown({"-b", cancelled}) == "None");
}

BOOST_AUTO_TEST_CASE(a_short_job_or_one_without_samples_gets_slurms_own_figures) {
  run.end = *run.start + 45s;
  record();
  for (const auto& [step, seconds, bytes] : {std::tuple{-5, 30, kGiB}, {0, 60, 2 * kGiB}}) {
    sandbox.sql(
        fmt::format("SET sql_mode = ''; INSERT INTO lab_step_table (job_db_inx, id_step, state, task_cnt, "
                    "time_start, time_end, user_sec, "
                    "tres_usage_in_tot, tres_usage_in_max) SELECT job_db_inx, {}, 3, 2, time_start, "
                    "time_end, {}, '2={:.0f}', '2=1' "
                    "FROM lab_job_table WHERE id_job = {}",
                    step, seconds, bytes, id));
  }
  std::filesystem::remove(sandbox.path("jobsum.toml"));
  const std::string report = shown({id});
  for (const char* part : {"Slurm's Own Figures", "too short to be sampled", "] 50.0%", "CPU Time: 00:01:30",
                           "Peak Memory: 2GB"}) {
    BOOST_TEST(contains(report, part));
  }
  sandbox.sql("UPDATE lab_job_table SET time_end = time_start + 600 WHERE id_job = " + id);
  for (const char* cause : {"there is no configuration", "Prometheus has no samples"}) {
    const Finished failed = sandbox.jobsum({id});
    BOOST_TEST(failed.status == 1);
    BOOST_TEST(contains(failed.out, "CPU Time: 00:01:30"));
    BOOST_TEST(contains(failed.err, cause));
    sandbox.configure();
  }
  sandbox.sql(
      "UPDATE lab_step_table SET time_end = 0, user_sec = 0, tres_usage_in_tot = '' WHERE id_step = 0");
  const std::string without_a_step = sandbox.jobsum({id}).out;
  BOOST_TEST(lacks(without_a_step, "CPU Time"));
  BOOST_TEST(contains(without_a_step, "only once a job's steps have ended"));
}

BOOST_AUTO_TEST_CASE(someone_elses_comment_is_reported_and_left_as_it_is) {
  add_cgroup(on("n1:9306"));
  record(R"("comment": "{\"arrayTaskId\":1}")");
  BOOST_TEST(contains(shown({id}), R"(left as it is: {"arrayTaskId":1})"));
  BOOST_TEST(contains(shown({id}), "(efficiency=50.0%)"));
  BOOST_TEST(sandbox.comment(id) == R"({"arrayTaskId":1})");
}

BOOST_AUTO_TEST_CASE(a_broken_configuration_or_rule_is_named_and_the_report_still_prints) {
  record_stored(2);
  const std::string report = sandbox.jobsum({id}).checked();
  write_file(sandbox.path("rules.lua"), "function rules.typo(job) return job.cpu + 1 end");
  for (const auto& [toml, cause] : {std::pair{"[advice]\nnope = 1", "jobsum.toml:2: advice.nope"},
                                    {"advice.rules_file = 'rules.lua'", "the rule typo in"}}) {
    write_file(sandbox.path("jobsum.toml"), toml);
    const Finished done = sandbox.jobsum({id});
    BOOST_TEST(done.checked() == report);
    BOOST_TEST(contains(done.err, cause));
  }
}

BOOST_AUTO_TEST_CASE(it_stands_in_for_jobstats_and_colours_only_a_terminal) {
  record_stored(2);
  std::filesystem::create_symlink(jobsum_program(), sandbox.path("jobstats"));
  const auto on_terminal = [&](const std::string& variables, const std::string& flags) {
    const std::string line = fmt::format("env NO_COLOR= TERM=xterm {} {} {} {}", variables,
                                         sandbox.path("jobstats").string(), flags, id);
    return test::run(sandbox.inside({"script", "-qec", line, "/dev/null"})).checked();
  };
  BOOST_TEST(contains(on_terminal("", ""), "\x1b[1m"));
  BOOST_TEST(lacks(on_terminal("", "-n"), "\x1b"));
  BOOST_TEST(lacks(on_terminal("NO_COLOR=1", ""), "\x1b"));
  BOOST_TEST(lacks(shown({id}), "\x1b"));
  BOOST_TEST(contains(on_terminal("LC_ALL=C.UTF-8", ""), "█"));
  BOOST_TEST(lacks(on_terminal("LC_ALL=C", ""), "█"));
  BOOST_TEST(contains(on_terminal("", "-c lab -d -S -B"), "Slurm gave none"));
  BOOST_TEST(shown({"--html", id}).starts_with("<!DOCTYPE html>"));
}

BOOST_AUTO_TEST_CASE(usage_weighs_by_hours_and_counts_what_it_cannot_know) {
  record_stored(3, R"("user": "ana")");
  ++run.id;
  record_stored(0.4, R"("user": "bo", "account": "physics")");
  ++run.id;
  run.allocation.gpus = 3;
  record(R"("user": "cy", "partition": "gpu", "comment": "JS1:H4sIAAAA")");
  ++run.id;
  run.start = *run.end - 2h;
  report::Job idle = make_job();
  idle.summary->elapsed_seconds = 7200;
  set_busy_cpus(idle, 4);
  for (const double utilization : {0, 50, 100}) test::add_gpu(idle, utilization);
  record(R"("user": "ana", "comment": ")" + js1::encode(*idle.summary) + '"');

  const auto json = parse_json(usage({"--format", "json"}));
  const auto& ana = json["rows"][0];
  BOOST_TEST(ana["user"].GetString() == std::string("ana"));
  BOOST_TEST(near(ana["cpu_percent_used"].GetDouble(), 100 * 8.5 / (8 + 4.0 / 6), 1e-3));
  BOOST_TEST(near(ana["memory_gb_hours_wasted"].GetDouble(), 2 + 1, 1e-3));
  BOOST_TEST(ana["gpu_hours_wasted"].GetDouble() == 3);
  BOOST_TEST(json["rows"][2]["cpu_hours_wasted"].IsNull());
  BOOST_TEST(json["total"]["gpu_hours_allocated"].GetDouble() == 6.5);
  BOOST_TEST(json["without_summary"]["damaged"].GetInt() == 1);
  BOOST_TEST(contains(unwrapped(usage({})),
                      "bo 1 0 0.7 0.1 0.6 1.3 0.3 1.0 0 0 0 cy 1 1 0.7 ? ? 1.3 ? ? 0.5 ? ? (total) 4 1"));
  BOOST_TEST(contains(usage({}), "1 of 4 jobs had no summary (1 damaged)"));
  BOOST_TEST(contains(usage({"--by", "account", "-u", "bo,cy", "-p", "main", "--format", "csv"}),
                      "used\n\"physics\",1,0,0.6667,"));
  BOOST_TEST(contains(usage({"--by", "partition", "-A", "chem"}), "1 of 3 jobs"));
  BOOST_TEST(contains(usage({"-u", "bo,cy", "-p", "main"}), "0 of 1 job "));
  for (const Words& wrong :
       {Words{"-A", "x'y"}, {"-u", ""}, {"--by", "node"}, {"--since", "1d", "--until", "2d"}}) {
    BOOST_TEST(sandbox.jobsum(Words{"usage"} + wrong).status == 2);
  }
}

BOOST_AUTO_TEST_CASE(usage_covers_the_last_seven_days_by_default) {
  for (const auto age : {7 * 24h - 1h, 7 * 24h + 1h}) {
    ++run.id;
    run.end = whole_seconds(current_time()) - age;
    run.start = *run.end - 10min;
    record_stored(1, R"("partition": "recent")");
  }
  BOOST_TEST(contains(shown({"usage", "-p", "recent"}), "0 of 1 job "));
}

BOOST_AUTO_TEST_CASE(odd_names_stay_text_and_keep_the_columns_aligned) {
  record_stored(1, R"("name": "=a|\"b\",\u001b[2J", "partition": "計算機")");
  ++run.id;
  record_stored(1, R"("partition": "abcdef")");
  BOOST_TEST(contains(shown({id}), R"(Job Name: =a|"b",\x1b[2J QOS/Partition: normal/計算機)"));
  BOOST_TEST(contains(usage({"--by", "job", "--format", "csv"}), R"(,"ana","'=a|""b"",\x1b[2J",1,0,)"));
  BOOST_TEST(lacks(usage({"--by", "job"}), "\x1b"));
  BOOST_TEST(parse_json(usage({"--by", "job", "--format", "json"}))["rows"].Size() == 2U);
  const std::string table = usage({"--by", "partition"});
  const auto rest_of = [&](const std::string& name) {
    return split(std::string_view(table).substr(table.find(name) + name.size()), "\n").at(0);
  };
  BOOST_TEST(rest_of("計算機") == rest_of("abcdef"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
