#include <regex>

#include "support/checks.hpp"
#include "support/process.hpp"

namespace jobsum::test {

BOOST_AUTO_TEST_SUITE(demo)

BOOST_AUTO_TEST_CASE(it_shows_a_real_jobs_summary_and_report_and_leaves_nothing_behind) {
  const std::string shown =
      run({"env", "JOBSUM_BUILD=" + build_folder(), source_path("scripts/demo")}).checked();
  BOOST_TEST(contains(shown, "\nJS1:H4sI"));
  BOOST_TEST(std::regex_search(shown, std::regex(R"(node2: 00:00:0[78]/[^]*node2: 30\d(\.\d)?MB/1GB)")),
             shown);

  std::smatch folder;
  BOOST_TEST_REQUIRE(std::regex_search(shown, folder, std::regex(R"(/tmp/jobsum-demo\.\w+)")));
  BOOST_TEST(!std::filesystem::exists(folder.str()));
  const auto any_process_left = [&] {
    return std::ranges::any_of(std::filesystem::directory_iterator("/proc"), [&](const auto& process) {
      return contains(read_file(process.path() / "environ") + read_file(process.path() / "cmdline"),
                      folder.str());
    });
  };
  BOOST_TEST(eventually([&] { return !any_process_left(); }, 5s));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
