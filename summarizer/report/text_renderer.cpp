#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "jobsum/core/text.hpp"
#include "jobsum/report/document.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

constexpr std::size_t kRuleWidth = 80;
constexpr std::size_t kBarWidth = 50;
constexpr std::size_t kPlotWidth = 64;

struct Glyphs {
  std::string_view rule;
  std::string_view filled;
  std::string_view edge;
  /// From no use at all to full use.
  std::array<std::string_view, 9> levels;
};
constexpr Glyphs kAscii{"=", "|", "|", {" ", "_", ".", ":", "-", "=", "+", "*", "#"}};
constexpr Glyphs kUnicode{"─", "█", "│", {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};

std::string repeated(std::string_view glyph, std::size_t times) {
  std::string text;
  for (std::size_t i = 0; i < times; ++i) text += glyph;
  return text;
}

/// Any use at all takes a step.
std::size_t steps_of(double percent, std::size_t most) {
  if (percent <= 0) return 0;
  return std::max(1L, std::lround(std::min(percent, 100.0) / 100 * static_cast<double>(most)));
}

class TextRenderer {
 public:
  explicit TextRenderer(TextStyle style)
      : colour_(style.colour), glyphs_(style.unicode ? kUnicode : kAscii) {}

  [[nodiscard]] std::string heading(const std::string& title) const {
    const std::string shown = printable(title);
    const std::size_t rest = kRuleWidth - std::min(kRuleWidth, shown.size() + 4);
    return fmt::format("{} {} {}\n", repeated(glyphs_.rule, 2), styled(shown, "1"),
                       repeated(glyphs_.rule, rest));
  }

  std::string operator()(const Facts& facts) const {
    std::string text;
    for (const Fact& fact : facts) text += wrap(fact.value, fmt::format("{:>15}: ", fact.label));
    return text;
  }

  std::string operator()(const Bars& bars) const {
    std::string text;
    for (const Bar& bar : bars) {
      const std::size_t filled = steps_of(bar.percent.value_or(0), kBarWidth);
      text +=
          fmt::format("  {:<18}[{}{}] {:>7}\n", bar.label, toned(repeated(glyphs_.filled, filled), bar.tone),
                      std::string(kBarWidth - filled, ' '), percent_text(bar.percent));
    }
    return text;
  }

  std::string operator()(const Plots& plots) const {
    std::string text;
    for (const Plots::Curve& curve : plots.curves) {
      std::string line;
      for (std::size_t column = 0; column < kPlotWidth; ++column) {
        const Figure value = curve.percents[column * curve.percents.size() / kPlotWidth];
        line += value ? glyphs_.levels.at(steps_of(*value, glyphs_.levels.size() - 1)) : "?";
      }
      text += fmt::format("  {0:<12}{1}{2}{1}\n", curve.label, glyphs_.edge, toned(line, Tone::plain));
    }
    const std::string scale =
        fmt::format("blank 0%  {} 50%  {} 100%  ? unseen", glyphs_.levels[4], glyphs_.levels[8]);
    return text + fmt::format("{:14}{:<12}{:^42}{:>12}\n", "", time_text(0), scale, time_text(plots.seconds));
  }

  std::string operator()(const Listing& listing) const {
    std::string text = wrap(listing.heading, "  ");
    for (const std::string& line : listing.lines) text += wrap(line, "      ");
    return text;
  }

  std::string operator()(const Table& table) const {
    std::string text;
    write_table(table, "  ", [&](std::string_view lines) { text += lines; });
    return text;
  }

  std::string operator()(const Paragraph& paragraph) const {
    return wrap(paragraph.text + " " + paragraph.link, "  ");
  }

  std::string operator()(const Note& note) const {
    const std::string_view mark = note.tone == Tone::alarm ? "!" : "*";
    const std::string text = wrap(note.paragraph.text + " " + note.paragraph.link, "    ");
    return "  " + toned(std::string(mark), note.tone) + text.substr(3);
  }

  /// Not indented: sbatch reads a directive only at the start of a line.
  std::string operator()(const Code& code) const {
    std::string text = code.caption.empty() ? "" : '\n' + wrap(code.caption, "");
    for (const std::string& line : code.lines) text += printable(line) + '\n';
    return text;
  }

 private:
  [[nodiscard]] std::string styled(const std::string& text, std::string_view code) const {
    return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  }
  [[nodiscard]] std::string toned(const std::string& text, Tone tone) const {
    static constexpr std::array kCodes{"36", "33", "1;31"};
    return styled(text, kCodes.at(static_cast<std::size_t>(tone)));
  }

  bool colour_;
  const Glyphs& glyphs_;
};

}  // namespace

std::string to_text(const Document& document, TextStyle style) {
  const TextRenderer renderer(style);
  std::string text;
  for (const Section& section : document) {
    if (section.blocks.empty()) continue;
    if (!text.empty()) text += '\n';
    text += renderer.heading(section.title);
    for (const Block& block : section.blocks) text += std::visit(renderer, block);
  }
  return text;
}

}  // namespace jobsum::report
