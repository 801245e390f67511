#pragma once
#include <vector>

#include "jobsum/config/dialect.hpp"
#include "section.hpp"

namespace jobsum {

/// The site's [[dialect]] tables, then the built-in ones that they do not replace.
[[nodiscard]] std::vector<Dialect> read_dialects(Section& top);
/// Throws the section's error unless the text can stand unquoted in a query, as a metric or label name.
void check_name(const Section& section, const std::string& key, std::string_view name);

}  // namespace jobsum
