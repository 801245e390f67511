#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/report/mail.hpp"
#include "support/jobs.hpp"
#include "support/process.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {
namespace rendering {

struct Rendered {
  [[nodiscard]] report::Document document(report::Layout layout = {}) const {
    return report::describe_job(job, report::advise(job, settings.advice), settings, layout);
  }
  [[nodiscard]] std::string text() const { return text_of(job, settings); }
  [[nodiscard]] std::string html() const { return report::to_html(std::array{document()}); }

  report::Job job = make_job();
  ReportSettings settings;
};

bool fits_80_columns_of_ascii(const std::string& text) {
  return std::ranges::all_of(split(text, "\n"), [](std::string_view line) {
    return line.size() <= 80 &&
           std::ranges::all_of(line, [](char letter) { return letter >= ' ' && letter <= '~'; });
  });
}

}  // namespace rendering

BOOST_FIXTURE_TEST_SUITE(rendering, Rendered)

BOOST_AUTO_TEST_CASE(real_summaries_show_the_figures_that_jobstats_showed) {
  const std::string vectors = read_file(source_path("tests/data/js1-vectors.jsonl"));
  int figures = 0;
  for (const std::string_view line : split(vectors, "\n")) {
    const auto vector = parse_json(line);
    job.summary = js1::decode(vector["admin_comment"].GetString());
    BOOST_TEST(fits_80_columns_of_ascii(text()), text());
    if (!vector.HasMember("report_shows")) continue;
    for (const auto& figure : vector["report_shows"].GetArray()) {
      BOOST_TEST(contains(text(), figure.GetString()));
      BOOST_TEST(contains(html(), figure.GetString()));
      ++figures;
    }
  }
  BOOST_TEST(figures == 13);
}

BOOST_AUTO_TEST_CASE(every_shape_in_stored_data_gives_a_report) {
  const std::string cpu = R"("cpus":4,"total_memory":1024.0,"used_memory":512.5,"total_time":200)";
  const std::string gpu = R"("gpu_total_memory":{"0":1024},"gpu_used_memory":{"0":256})";
  const auto shape = [](const std::string& node, const std::string& rest = R"("gpus":1,"total_time":100)") {
    return fmt::format(R"({{"nodes":{{"n1.cluster.example.org":{{{}}}}},{}}})", node, rest);
  };
  for (const auto& [json, shown] : std::vector<std::pair<std::string, std::string>>{
           {shape(cpu, R"("gpus":false,"total_time":100.5)"), "n1.cluster.example.org: 00:03:20/00:06:42"},
           {shape(cpu, R"("gpus":0,"total_time":0)"), "00:03:20/1-08:00:00"},
           {shape(cpu + R"(,"new":[1])"), "512.5B/1KB"},
           {shape(fmt::format("{},{}", cpu, gpu), R"("gpus":true,"total_time":100)"), "(GPU 0): unknown"},
           {shape(gpu + R"(,"gpu_utilization":{"0":40})"), "0 of 1 node, 1 of 1 GPU"},
           {shape(gpu + R"(,"gpu_utilization":{"1":40})"), "(GPU 1): unknown/unknown"},
           {shape(R"("cpus":1,"total_memory":10,"used_memory":20,"total_time":300)"), "(efficiency=300.0%)"},
           {shape(R"("cpus":0,"total_memory":0,"used_memory":20,"total_time":300)"),
            "(efficiency=unknown)"}}) {
    job.summary = js1::decode(token_of(json));
    BOOST_TEST(contains(text(), shown));
    BOOST_TEST(fits_80_columns_of_ascii(text()), text());
    BOOST_TEST(contains(html(), shown));
  }
}

BOOST_AUTO_TEST_CASE(it_says_when_a_gpu_went_idle_and_draws_it) {
  Gpu& gpu = add_gpu(job, 2);
  gpu.idle_at_end_seconds = to_seconds(8h - 10min);
  gpu.energy_joules = 3.6e6 * 1.5;
  job.summary->timeline.gpu = {100, 50, std::nullopt, 0};
  BOOST_TEST(contains(text(), "GPU Went Idle: " + format_time(*job.run.start + 10min) + ", 00:10:00 after"));
  BOOST_TEST(contains(text(), "GPU Energy: 1.5 kWh"));
  BOOST_TEST(contains(text(), fmt::format("|{0:#<16}{0:-<16}{0:?<16}{0:16}|", "")));
  BOOST_TEST(fits_80_columns_of_ascii(text()), text());
  BOOST_TEST(contains(text_of(job, settings, {.unicode = true}), "██▄▄"));
  BOOST_TEST(contains(html(), "<svg "));
}

BOOST_AUTO_TEST_CASE(coverage_and_missing_nodes_are_stated) {
  job = make_job(4);
  job.summary->nodes.erase("n3");
  job.summary->missing_nodes = {"n3"};
  job.summary->coverage = 0.75;
  BOOST_TEST(contains(text(), "Coverage: 3 of 4 nodes, 75.0% of the run\n  Missing Nodes: n3\n"));
}

BOOST_AUTO_TEST_CASE(a_wide_job_is_folded_to_its_spread_and_outliers) {
  job = make_job(256);
  set_busy_cpus(job, 1, "n17");
  set_busy_cpus(job, 3.7, "n18");
  BOOST_TEST(contains(text(), "256 nodes: lowest 25.0%, median 95.0%, highest 95.0%\n      n17: "));
  BOOST_TEST(lacks(text(), "n18"));
  BOOST_TEST(split(text(), "\n").size() < 40U);
  BOOST_TEST(contains(report::to_text(document({.all_nodes = true}), {}), "n18: "));
}

BOOST_AUTO_TEST_CASE(an_array_shows_its_states_spread_and_outliers) {
  std::vector<report::Job> tasks(20, job);
  for (std::uint32_t i = 0; i < tasks.size(); ++i) tasks[i].run.public_id = {7, JobId::Kind::array_task, i};
  set_busy_cpus(tasks[3], 0.4);
  tasks[5].run.state = State::failed;
  tasks[5].run.end = *job.run.start + 10s;
  tasks[5].summary.reset();
  const std::string shown = unwrapped(report::to_text(report::describe_array(7, tasks, settings), {}));
  for (const char* part :
       {"Tasks: 20: 19 COMPLETED, 1 FAILED", "Run time 20 00:00:10 08:00:00 08:00:00 08:00:00",
        "CPU utilization 19 10.0% 95.0% 95.0% 95.0%", "CPU utilization: 7_3 (10.0%)", "FAILED: 7_5",
        "No summary for 1 ended task", "#SBATCH --time=09:45:00 #SBATCH --mem=8G"}) {
    BOOST_TEST(contains(shown, part));
  }
}

BOOST_AUTO_TEST_CASE(names_stay_text_and_the_page_fetches_nothing) {
  job.run.name = job.run.user = job.run.account = "<script src=x>\x1b[2J\n\"&";
  job.script = "#!/bin/sh\n\n\techo '</pre><img>\x1b'\n";
  add_gpu(job, 50).model = job.run.name;
  BOOST_TEST(fits_80_columns_of_ascii(text()), text());
  BOOST_TEST(contains(text(), R"(Job Name: <script src=x>\x1b[2J\x0a"&)"));
  BOOST_TEST(contains(text(), "\n#!/bin/sh\n\n    echo"));
  for (const char* active : {"<script", "<img", "<link", "url(", "@import", "http:", "https:", "\x1b"}) {
    BOOST_TEST(lacks(html(), active));
  }
  settings.grafana_url = "https://g/d?j={job}&c={cluster}&from={from}&to={to}";
  BOOST_TEST(
      contains(html(), R"(href="https://g/d?j=7&#38;c=lab&#38;from=1700000000000&#38;to=1700028800000")"));
}

BOOST_AUTO_TEST_CASE(a_mail_keeps_any_subject_in_its_one_header) {
  for (const std::string& subject :
       {std::string("Name=x\r\nBcc: other@example.org"), std::string("=?utf-8?q?x?="),
        fmt::format("Name={:計<80}\xff", ""), std::string(900, 'x')}) {
    const std::string mail =
        read_mail(report::compose_report_mail({"", {"a@example.org", "b"}, subject}, std::array{document()}));
    BOOST_TEST(contains(mail, "[To] a@example.org, b\n[Subject] " + printable(subject) + "\n[Date] "));
    BOOST_TEST(contains(unwrapped(mail), unwrapped(text())));
    BOOST_TEST(contains(unwrapped(mail), unwrapped(html())));
  }
  for (const char* recipient : {"-Cx", "|cmd", "/tmp/x", "a\nBcc:b", "a,-X", ""}) {
    BOOST_TEST(contains(error_of([&] { std::ignore = report::parse_recipients(recipient); }), "--mail-user"));
  }
  BOOST_TEST(to_string(report::job_in_subject("Slurm Array Task Job_id=5_2 (9) Name=Job_id=1").value()) ==
             "5_2");
  BOOST_TEST(!report::job_in_subject("Other Name=Slurm Job_id=1 "));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
