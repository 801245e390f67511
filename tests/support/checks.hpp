#pragma once
#include <boost/test/unit_test.hpp>

#include <functional>
#include <string>
#include <string_view>

#include "jobsum/core/time.hpp"

namespace jobsum::test {

inline constexpr double kMiB = 0x1p20;
inline constexpr double kGiB = 0x1p30;

/// For BOOST_TEST: shows the whole text if the part is not in it.
[[nodiscard]] boost::test_tools::assertion_result contains(std::string_view text, std::string_view part);
[[nodiscard]] boost::test_tools::assertion_result lacks(std::string_view text, std::string_view part);
[[nodiscard]] boost::test_tools::assertion_result near(std::optional<double> value, double expected,
                                                       double tolerance);
/// The message of the Error that it throws, or "no error".
[[nodiscard]] std::string error_of(const std::function<void()>& action);
/// Polls until the condition holds.
[[nodiscard]] bool eventually(const std::function<bool()>& condition, Milliseconds patience = 60s);

}  // namespace jobsum::test
