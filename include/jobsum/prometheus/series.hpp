#pragma once
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jobsum/core/error.hpp"
#include "jobsum/core/samples.hpp"

namespace jobsum::prometheus {

inline constexpr std::string_view kMetricLabel = "__name__";
inline constexpr std::string_view kInstanceLabel = "instance";

/// Past these, a request is split. They bound jobsum's memory whatever the server sends.
inline constexpr std::size_t kMaxReplyBytes = 48U << 20U;
inline constexpr std::size_t kMaxReplySamples = 2'000'000;
inline constexpr std::size_t kMaxReplyLabels = 500'000;

/// The request asked for more than the server, or jobsum, takes at once. A smaller one may work.
class TooLarge : public Error {
 public:
  using Error::Error;
};

/// The server failed on a request, and may or may not answer others.
class Unanswered : public Outage {
 public:
  using Outage::Outage;
};

struct Label {
  std::string name;
  std::string value;

  // NOLINTNEXTLINE(modernize-use-nullptr,readability-implicit-bool-conversion): misread by clang-tidy 14
  friend auto operator<=>(const Label&, const Label&) = default;
};

struct Series {
  std::vector<Label> labels;
  Samples samples;

  /// Empty if it has no such label.
  [[nodiscard]] std::string_view label(std::string_view name) const;
  /// The first of those labels that it has.
  [[nodiscard]] std::string_view first_label(std::span<const std::string> names) const;
  bool operator==(const Series&) const = default;
};

struct Matcher {
  std::string label;
  /// An RE2 expression for the whole value.
  std::string pattern;

  /// Whether the pattern means only itself. Servers test such a one faster as an equality.
  [[nodiscard]] bool is_literal() const;
};

using Selector = std::vector<Matcher>;

/// A pattern that matches exactly these values, whatever characters they hold.
[[nodiscard]] std::string any_of(std::span<const std::string> values);
[[nodiscard]] std::string to_promql(const Selector& selector);

}  // namespace jobsum::prometheus
