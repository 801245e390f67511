#include "support/checks.hpp"

#include <cmath>
#include <thread>

#include "jobsum/core/error.hpp"

namespace jobsum::test {

using boost::test_tools::assertion_result;

assertion_result contains(std::string_view text, std::string_view part) {
  assertion_result result(text.find(part) != std::string_view::npos);
  result.message() << "\"" << part << "\" is not in:\n" << text;
  return result;
}

assertion_result lacks(std::string_view text, std::string_view part) {
  assertion_result result(text.find(part) == std::string_view::npos);
  result.message() << "\"" << part << "\" is in:\n" << text;
  return result;
}

assertion_result near(std::optional<double> value, double expected, double tolerance) {
  assertion_result result(value && std::abs(*value - expected) <= tolerance);
  result.message() << (value ? std::to_string(*value) : "unknown") << " is not within " << tolerance << " of "
                   << std::to_string(expected);
  return result;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

bool eventually(const std::function<bool()>& condition, Milliseconds patience) {
  const Instant deadline = current_time() + patience;
  while (!condition()) {
    if (current_time() > deadline) return false;
    std::this_thread::sleep_for(20ms);
  }
  return true;
}

}  // namespace jobsum::test
