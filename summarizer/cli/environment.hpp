#pragma once
#include <cstdlib>
#include <string_view>

namespace jobsum::cli {

/// Empty if it is not set.
[[nodiscard]] inline std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace jobsum::cli
