#pragma once
#include <filesystem>
#include <string>

#include "jobsum/core/error.hpp"

namespace jobsum {

/// For files that an administrator names. Throws Error with that hint if it is unreadable or over 1 MiB.
[[nodiscard]] std::string read_small_file(const std::filesystem::path& file, const Hint& hint);

}  // namespace jobsum
