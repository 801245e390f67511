#include <fmt/format.h>

#include <algorithm>

#include "jobsum/core/text.hpp"
#include "jobsum/report/document.hpp"

namespace jobsum::report {
namespace {

constexpr std::size_t kColumns = 80;
/// One long name must not push every other row apart.
constexpr std::size_t kWidestCell = 32;

/// fmt knows how wide characters are, but tells only by how it pads.
std::size_t width_of(const std::string& text) {
  const std::size_t room = 2 * text.size();
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

std::vector<std::string> shown_row(const Table& table, std::size_t number) {
  std::vector<std::string> cells = table.row(number);
  for (std::string& cell : cells) cell = printable(cell);
  return cells;
}

class Grid {
 public:
  Grid(const Table& table, std::string_view indent) : columns_(table.columns), indent_(indent) {
    for (const Table::Column& column : columns_) widths_.push_back(width_of(column.heading));
    for (std::size_t number = 0; number < table.row_count; ++number) {
      const std::vector<std::string> cells = shown_row(table, number);
      for (std::size_t i = 0; i < cells.size(); ++i) {
        widths_[i] = std::max(widths_[i], std::min(width_of(cells[i]), kWidestCell));
      }
    }
  }

  [[nodiscard]] std::string line(const std::vector<std::string>& cells) const {
    std::string text;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      text += gap_before(i);
      text += columns_[i].numeric ? fmt::format("{:>{}}", cells[i], widths_[i])
                                  : fmt::format("{:<{}}", cells[i], widths_[i]);
    }
    return finished(text);
  }

  /// Empty if no column is in a group.
  [[nodiscard]] std::string group_line() const {
    std::string text;
    for (std::size_t i = 0; i < columns_.size();) {
      const std::string& group = columns_[i].group;
      text += gap_before(i);
      std::size_t width = widths_[i];
      for (++i; i < columns_.size() && continues_group(i); ++i) width += 1 + widths_[i];
      text += group.empty() ? std::string(width, ' ') : fmt::format("{:-^{}}", " " + group + " ", width);
    }
    return trim(text).empty() ? "" : finished(text);
  }

 private:
  [[nodiscard]] bool continues_group(std::size_t i) const {
    return !columns_[i].group.empty() && columns_[i].group == columns_[i - 1].group;
  }
  [[nodiscard]] std::string_view gap_before(std::size_t i) const {
    if (i == 0) return indent_;
    return continues_group(i) ? " " : "  ";
  }
  static std::string finished(const std::string& text) {
    return text.substr(0, text.find_last_not_of(' ') + 1) + '\n';
  }

  const std::vector<Table::Column>& columns_;
  std::string_view indent_;
  std::vector<std::size_t> widths_;
};

}  // namespace

void write_table(const Table& table, std::string_view indent, const Output& output) {
  const Grid grid(table, indent);
  std::vector<std::string> headings;
  std::ranges::transform(table.columns, std::back_inserter(headings), &Table::Column::heading);
  output(grid.group_line() + grid.line(headings));
  for (std::size_t number = 0; number < table.row_count; ++number)
    output(grid.line(shown_row(table, number)));
}

std::string wrap(std::string_view text, std::string_view first_indent) {
  const std::string shown = printable(text);
  std::string wrapped(first_indent);
  std::size_t used = first_indent.size();
  for (const std::string_view part : split(shown, " ")) {
    const std::string word(part);
    if (used > first_indent.size()) {
      const bool fits = used + 1 + width_of(word) <= kColumns;
      wrapped += fits ? " " : '\n' + std::string(first_indent.size(), ' ');
      used = fits ? used + 1 : first_indent.size();
    }
    wrapped += word;
    used += width_of(word);
  }
  return wrapped + '\n';
}

}  // namespace jobsum::report
