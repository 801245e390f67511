#include "support/checks.hpp"
#include "support/process.hpp"

namespace jobsum::test {

BOOST_AUTO_TEST_SUITE(soak)

BOOST_AUTO_TEST_CASE(no_summary_is_lost_when_each_daemon_is_killed_once_with_all_triggers_running) {
  const Finished done =
      run({source_path("scripts/soak"), "--jobs=210", "--everything", "--build", build_folder()});
  BOOST_TEST(done.status == 0, done.out + done.err);
  BOOST_TEST(contains(done.out, "7 faults"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
