#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "jobsum/core/error.hpp"

namespace jobsum::js1 {

/// About three times the document of 10,000 nodes with eight GPUs each.
inline constexpr std::size_t kMaxDocumentBytes = 16U << 20U;

/// The token for a JSON text, or nothing if either would be too long.
[[nodiscard]] std::optional<std::string> wrap(std::string_view json);
/// The JSON text in a token. Throws Error.
[[nodiscard]] std::string unwrap(std::string_view token);

[[nodiscard]] Error damaged(const std::string& how);

}  // namespace jobsum::js1
