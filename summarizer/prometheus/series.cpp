#include "jobsum/prometheus/series.hpp"

#include <fmt/ranges.h>

namespace jobsum::prometheus {
namespace {

constexpr std::string_view kSpecial = R"(\.+*?()|[]{}^$)";

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') literal += '\\';
    if (static_cast<unsigned char>(letter) < ' ') {
      literal += fmt::format("\\x{:02x}", static_cast<int>(letter));
    } else {
      literal += letter;
    }
  }
  return literal + '"';
}

}  // namespace

std::string_view Series::label(std::string_view name) const {
  for (const Label& each : labels) {
    if (each.name == name) return each.value;
  }
  return {};
}

std::string_view Series::first_label(std::span<const std::string> names) const {
  for (const std::string& name : names) {
    if (const std::string_view value = label(name); !value.empty()) return value;
  }
  return {};
}

bool Matcher::is_literal() const { return pattern.find_first_of(kSpecial) == std::string::npos; }

std::string any_of(std::span<const std::string> values) {
  std::string pattern;
  for (const std::string& value : values) {
    if (&value != values.data()) pattern += '|';
    for (const char letter : value) {
      if (kSpecial.find(letter) != std::string_view::npos) pattern += '\\';
      pattern += letter;
    }
  }
  return pattern;
}

std::string to_promql(const Selector& selector) {
  std::vector<std::string> parts;
  for (const Matcher& matcher : selector) {
    parts.push_back(matcher.label + (matcher.is_literal() ? "=" : "=~") + string_literal(matcher.pattern));
  }
  return fmt::format("{{{}}}", fmt::join(parts, ","));
}

}  // namespace jobsum::prometheus
