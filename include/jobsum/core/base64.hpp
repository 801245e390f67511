#pragma once

#include <string>
#include <string_view>

namespace jobsum {

/// On one line, with padding.
[[nodiscard]] std::string to_base64(std::string_view bytes);

}  // namespace jobsum
