#pragma once
#include <string>

#include "jobsum/core/summary.hpp"

namespace jobsum::js1 {

/// The JSON document, whatever its size. Throws Error if a text in it is not UTF-8.
[[nodiscard]] std::string write_document(const Summary& summary);

}  // namespace jobsum::js1
