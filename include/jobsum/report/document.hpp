#pragma once
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "jobsum/core/summary.hpp"

// What a report says, apart from how it is drawn. Any text in it may be anyone's: the renderers escape it.
namespace jobsum::report {

enum class Tone { plain, warning, alarm };

struct Fact {
  std::string label;
  std::string value;
};
using Facts = std::vector<Fact>;

struct Bar {
  std::string label;
  Figure percent;
  Tone tone = Tone::plain;
};
using Bars = std::vector<Bar>;

/// Percentages over equal spans of one length of time.
struct Plots {
  struct Curve {
    std::string label;
    std::vector<Figure> percents;
  };

  std::vector<Curve> curves;
  double seconds = 0;
};

struct Listing {
  std::string heading;
  std::vector<std::string> lines;
};

struct Table {
  struct Column {
    std::string heading;
    bool numeric = true;
    /// A heading that neighbouring columns share.
    std::string group{};
  };

  std::vector<Column> columns;
  std::size_t row_count = 0;
  /// Rows are made on demand, since there may be one for each job of a cluster.
  std::function<std::vector<std::string>(std::size_t)> row;
};

struct Paragraph {
  std::string text;
  std::string link{};
};

/// A paragraph that is set off as a point of its own.
struct Note {
  Paragraph paragraph;
  Tone tone = Tone::plain;
};

/// Lines to be copied as they are.
struct Code {
  std::string caption;
  std::vector<std::string> lines;
};

using Block = std::variant<Facts, Bars, Plots, Listing, Table, Paragraph, Note, Code>;

struct Section {
  std::string title;
  std::vector<Block> blocks;
};

/// The first section's title is the document's. Sections without blocks are left out.
using Document = std::vector<Section>;

struct TextStyle {
  bool colour = false;
  bool unicode = false;
};

/// For 80 columns.
[[nodiscard]] std::string to_text(const Document& document, TextStyle style);
/// One page that needs nothing else.
[[nodiscard]] std::string to_html(std::span<const Document> documents);

using Output = std::function<void(std::string_view)>;
void write_table(const Table& table, std::string_view indent, const Output& output);
/// Breaks the text at spaces to fit 80 columns. Later lines are indented as far as the first.
[[nodiscard]] std::string wrap(std::string_view text, std::string_view first_indent);

}  // namespace jobsum::report
