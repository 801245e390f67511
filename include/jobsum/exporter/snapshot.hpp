#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobsum::exporter {

struct Metric {
  enum class Type { gauge, counter };

  std::string_view name;
  /// One line, without backslashes.
  std::string_view help;
  Type type = Type::gauge;
};

class Label {
 public:
  /// The name must be a literal. The value may be anyone's text, and is made printable, since one byte that
  /// is not UTF-8 fails the whole scrape. Two texts can become one value, so sum by Labels.
  Label(std::string_view name, std::string_view value);

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] const std::string& value() const { return value_; }
  auto operator<=>(const Label&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 is wrong.

 private:
  std::string_view name_;
  std::string value_;
};

using Labels = std::vector<Label>;

[[nodiscard]] inline Labels joined(Labels labels, const Labels& more) {
  labels.insert(labels.end(), more.begin(), more.end());
  return labels;
}

/// The samples of one scrape, in any order.
class Snapshot {
 public:
  Snapshot();
  ~Snapshot();

  /// An unknown value, or one that is not finite, adds no sample. The caller adds each series once.
  void add(const Metric& metric, const Labels& labels, std::optional<double> value);
  /// In Prometheus's text format.
  [[nodiscard]] std::string text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

/// Called for each scrape, always from one thread, so other scrapes wait meanwhile. If it throws, the scrape
/// fails with status 500.
using Collect = std::function<void(Snapshot&)>;

}  // namespace jobsum::exporter
