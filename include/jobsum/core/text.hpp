#pragma once
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobsum {

/// Empty unless the whole text is a number of that type.
template <typename Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

[[nodiscard]] std::string_view trim(std::string_view text);
/// The parts between any of the separators, without the empty ones.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators);
/// ASCII letters only.
[[nodiscard]] std::string lower_case(std::string_view text);
/// Escapes whatever could steer a terminal or break a line, and bytes that are not UTF-8.
[[nodiscard]] std::string printable(std::string_view text);
/// As much of the text's start as fits, without cutting a UTF-8 character in two.
[[nodiscard]] std::string_view whole_characters(std::string_view text, std::size_t max_bytes);

/// The start of someone else's text, fit for one line of a message.
[[nodiscard]] std::string excerpt(std::string_view text, std::size_t max_bytes = 60);

/// "1 node", "2 nodes".
[[nodiscard]] std::string count_text(double count, std::string_view noun);

/// "a, b, c and 12 more"
template <typename Names>
[[nodiscard]] std::string some_of(const Names& names, std::size_t most = 6) {
  std::string text;
  std::size_t shown = 0;
  for (const std::string& name : names) {
    if (shown == most) return text + " and " + std::to_string(names.size() - most) + " more";
    text.append(shown++ == 0 ? "" : ", ").append(name);
  }
  return text;
}

}  // namespace jobsum
