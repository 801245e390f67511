#include "support/jobs.hpp"

#include <fmt/ranges.h>

#include "jobsum/core/text.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {

report::Job make_job(int nodes) {
  report::Job job{make_run(7, kStart, 8h)};
  job.run.time_limit = 10h;
  job.run.nodes.clear();
  job.run.allocation = {4 * nodes, 8 * kGiB * nodes, 0};
  job.run.asked = {job.run.allocation.cpus, job.run.allocation.memory_bytes};
  job.summary = Summary{.elapsed_seconds = to_seconds(8h), .coverage = 1};
  for (int number = 1; number <= nodes; ++number) {
    const std::string& name = job.run.nodes.emplace_back(fmt::format("n{}", number));
    job.summary->nodes[name] = {.total_memory_bytes = 8 * kGiB, .used_memory_bytes = 7 * kGiB, .cpus = 4};
    set_busy_cpus(job, 3.8, name);
  }
  return job;
}

Gpu& add_gpu(report::Job& job, double utilization, const std::string& node) {
  job.run.allocation.gpus = ++job.summary->gpus;
  auto& gpus = job.summary->nodes.at(node).gpus;
  const std::string id = std::to_string(gpus.size());
  return gpus[id] = {80 * kGiB, 10 * kGiB, utilization};
}

void set_busy_cpus(report::Job& job, double cpus, const std::string& node) {
  job.summary->nodes.at(node).cpu_seconds = cpus * job.summary->elapsed_seconds;
}

std::string text_of(const report::Job& job, const ReportSettings& settings, report::TextStyle style) {
  return report::to_text(report::describe_job(job, report::advise(job, settings.advice), settings), style);
}

std::string unwrapped(std::string_view text) {
  return fmt::format("{}", fmt::join(split(text, " \r\n"), " "));
}

std::string read_mail(const std::string& message) {
  return run({"python3", "-X", "utf8", "-c", R"(
import email, email.policy, sys
raw = sys.stdin.buffer.read()
assert raw.isascii() and max(map(len, raw.splitlines())) <= 998
for part in email.message_from_bytes(raw, policy=email.policy.strict).walk():
    assert not part.defects
    for name, value in part.items():
        # Slurm addresses mail to a bare user name, which sendmail completes.
        assert all("local part with no domain" in str(d) for d in value.defects), value.defects
        print(f"[{name}] {value}")
    if not part.is_multipart():
        print(part.get_content())
)"},
             message)
      .checked();
}

}  // namespace jobsum::test
