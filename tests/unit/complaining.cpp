#include <fcntl.h>

#include "jobsum/core/descriptor.hpp"
#include "jobsum/pipeline/complaints.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/stand_ins.hpp"

namespace jobsum::test {
namespace complaining {

struct Case {
  /// What is logged when that is said so long after the start.
  std::string say(const std::string& message, Milliseconds after) {
    const Descriptor own(dup(STDERR_FILENO), "keep standard error");
    const Descriptor file(creat((folder / "log").c_str(), 0600), "make a log");
    dup2(file.get(), STDERR_FILENO);
    complaints.say(message, kStart + after);
    dup2(own.get(), STDERR_FILENO);
    return read_file(folder / "log");
  }

  TemporaryFolder folder;
  Complaints complaints;
};

std::string logged(const std::string& message) { return "jobsum: warning: " + message + "\n"; }

/// Messages that differ in more than digits.
std::string kind(std::size_t number) { return "fault " + std::string(number + 1, 'x'); }

}  // namespace complaining

BOOST_FIXTURE_TEST_SUITE(complaining, Case)

BOOST_AUTO_TEST_CASE(messages_that_differ_only_in_digits_are_logged_once_a_minute_with_a_count) {
  BOOST_TEST(say("job 1 failed", 0s) == logged("job 1 failed"));
  BOOST_TEST(say("job 20 failed", 1s) == "");
  BOOST_TEST(say("job 20 is foreign", 1s) == logged("job 20 is foreign"));
  BOOST_TEST(say("job 39 failed", 1min - 1ms) == "");
  BOOST_TEST(say("job 4 failed", 1min) == logged("job 4 failed (and 2 like it before)"));
  BOOST_TEST(say("job 5 failed", 2min) == logged("job 5 failed"));
  BOOST_TEST(say("", 3min) == "");
}

BOOST_AUTO_TEST_CASE(past_a_hundred_kinds_new_ones_share_one_turn_until_the_old_have_had_their_minute) {
  for (std::size_t i = 0; i < 100; ++i) BOOST_TEST(say(kind(i), 0s) == logged(kind(i)));
  BOOST_TEST(say(kind(0), 30s) == "");
  BOOST_TEST(say(kind(100), 30s) == logged(kind(100)));
  for (std::size_t i = 101; i < 110; ++i) BOOST_TEST(say(kind(i), 30s) == "");
  for (std::size_t i = 101; i < 110; ++i) BOOST_TEST(say(kind(i), 1min) == logged(kind(i)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
