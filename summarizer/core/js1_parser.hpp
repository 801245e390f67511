#pragma once
#include <rapidjson/document.h>

#include <string>

namespace jobsum::js1 {

/// Throws Error if the JSON is wrong or nests too deep.
[[nodiscard]] rapidjson::Document parse_document(std::string json);

}  // namespace jobsum::js1
