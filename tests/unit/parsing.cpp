#include "jobsum/core/run.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/prometheus/series.hpp"
#include "jobsum/slurm/host_list.hpp"
#include "jobsum/slurm/tres.hpp"
#include "support/checks.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {

BOOST_AUTO_TEST_SUITE(parsing)

BOOST_AUTO_TEST_CASE(times_are_dates_or_spans_back_from_now) {
  BOOST_TEST((parse_time("7d", kStart) == kStart - 7 * 24h));
  BOOST_TEST((parse_time("now-7days", kStart) == kStart - 7 * 24h));
  BOOST_TEST((parse_time(" 1h30m ", kStart) == kStart - 90min));
  BOOST_TEST((parse_time("now", kStart) == kStart));
  BOOST_TEST(format_time(parse_time("2026-03-01", kStart)) == "2026-03-01T00:00:00");
  BOOST_TEST(format_time(parse_time("2026-07-01T08:00", kStart)) == "2026-07-01T08:00:00");
  for (const char* wrong :
       {"", "7", "2026-02-30", "26-03-01", "01/02/2026", "2026-03-01T", "now-", "-1d", "99999999d", "1.5h"}) {
    BOOST_TEST(
        contains(error_of([&] { std::ignore = parse_time(wrong, kStart); }), "is not a time; write it like"));
  }
}

BOOST_AUTO_TEST_CASE(durations_are_written_as_slurm_writes_them) {
  BOOST_TEST(format_duration(186.9) == "00:03:06");
  BOOST_TEST(format_duration(2 * 86'400 + 30) == "2-00:00:30");
}

BOOST_AUTO_TEST_CASE(job_ids_name_jobs_tasks_and_components) {
  for (const char* id : {"123", "123_0", "123+1"}) BOOST_TEST(to_string(JobId::parse(id)) == id);
  for (const char* wrong :
       {"", "0", "-1", "12a", "1_", "1_2_3", "1.batch", "4294967294", "1_4294967294", "99999999999"}) {
    BOOST_TEST(contains(error_of([&] { std::ignore = JobId::parse(wrong); }), "is not a job id"));
  }
}

BOOST_AUTO_TEST_CASE(gpus_are_counted_once_however_slurm_lists_them) {
  const slurm::TresNames names{{1, "cpu"},
                               {2, "mem"},
                               {3, "energy"},
                               {1001, "gres/gpu"},
                               {1002, "gres/gpu:a100"},
                               {1003, "gres/shard"},
                               {1004, "gres/gpumem"},
                               {1005, "gres/gpu:h100"}};
  const auto gpus = [&](const char* tres) { return slurm::parse_allocation(tres, names).gpus.value(); };
  BOOST_TEST(gpus("1=4,1002=1") == 1);
  BOOST_TEST(gpus("1001=2,1002=2,1004=8000") == 2);
  BOOST_TEST(gpus("1002=1,1005=2") == 3);
  BOOST_TEST(gpus("1=4,1003=2") == 0);
  BOOST_TEST(slurm::parse_allocation("1003=2", names).shares_gpus);

  const Allocation odd =
      slurm::parse_allocation("1=16,2=18446744073709551614,3=18446744073709551614,x,9=,=4", names);
  BOOST_TEST(odd.cpus.value() == 16);
  BOOST_TEST(!odd.memory_bytes.has_value());
  BOOST_TEST(!slurm::parse_allocation("1=4", {{1, "cpu"}}).gpus.has_value());
}

BOOST_AUTO_TEST_CASE(host_lists_are_expanded_up_to_a_limit) {
  using Names = std::vector<std::string>;
  BOOST_TEST(slurm::expand_hosts("a[08-09,11],b,r[1-2]n[3-4]") ==
             (Names{"a08", "a09", "a11", "b", "r1n3", "r1n4", "r2n3", "r2n4"}));
  BOOST_TEST(slurm::expand_hosts("a[1-50000],b[1-50000]").size() == 100'000U);
  for (const char* list : {"a[1-50000],b[1-50000],c", "a[1-400]b[1-400]"})
    BOOST_TEST(
        contains(error_of([&] { std::ignore = slurm::expand_hosts(list); }), "over the limit of 100000"));
  for (const char* list : {"a[1-", "a[2-1]", "a[]", "a[x]", "a[08-10,],2]", "a[1-2]]", "a[1-70000]"})
    BOOST_TEST(contains(error_of([&] { std::ignore = slurm::expand_hosts(list); }), "malformed"));
}

BOOST_AUTO_TEST_CASE(text_cannot_steer_a_terminal) {
  BOOST_TEST(printable("a\x1b[2J\nb") == R"(a\x1b[2J\x0ab)");
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  BOOST_TEST(printable("\xc2\x9b \xe2\x80\xae \xff \xe6\x97") == R"(\u009b \u202e \xff \xe6\x97)");
  BOOST_TEST(printable("模拟|é") == "模拟|é");
  BOOST_TEST(excerpt("模拟模拟", 7) == "模拟...");
}

BOOST_AUTO_TEST_CASE(values_cannot_change_the_meaning_of_a_query) {
  const std::vector<std::string> values{"n1.x", "a\"} or {b=\"", "(|)\\\n"};
  BOOST_TEST(prometheus::to_promql({{"instance", prometheus::any_of(values)}, {"step", ""}}) ==
             R"({instance=~"n1\\.x|a\"\\} or \\{b=\"|\\(\\|\\)\\\\\x0a",step=""})");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
