#pragma once
#include <rapidjson/document.h>

#include <string>

#include "support/checks.hpp"

namespace jobsum::test {

[[nodiscard]] rapidjson::Document parse_json(std::string_view text);
/// Wraps any text as jobstats would wrap a document.
[[nodiscard]] std::string token_of(std::string_view json);
/// Whether jobstats, reportseff and Job Defense Shield can read the token, by the rules in docs/format.md.
[[nodiscard]] boost::test_tools::assertion_result has_classic_shape(const std::string& token);

}  // namespace jobsum::test
