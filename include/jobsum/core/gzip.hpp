#pragma once
#include <optional>
#include <string>
#include <string_view>

namespace jobsum {

enum class Packing { fast, tight };

/// Gives up as soon as the output would be longer than max_bytes.
[[nodiscard]] std::optional<std::string> gzip(std::string_view text, Packing packing, std::size_t max_bytes);

}  // namespace jobsum
