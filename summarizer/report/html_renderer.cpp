#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "jobsum/core/text.hpp"
#include "jobsum/report/document.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

/// Every rule is under .jobsum, so that the body can be put into a portal's own page.
constexpr std::string_view kStyle = R"(
.jobsum{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:52em;margin:0 auto;
padding:1em;overflow-wrap:anywhere;-webkit-print-color-adjust:exact;print-color-adjust:exact}
.jobsum+.jobsum{break-before:page}
.jobsum h1{font-size:1.6em;margin:0 0 .5em}
.jobsum h2{font-size:1.15em;margin:1.3em 0 .5em;border-bottom:1px solid #ccd3dc;break-after:avoid}
.jobsum h3{font-size:1em;margin:.8em 0 .1em;break-after:avoid}
.jobsum p{margin:.5em 0}
.jobsum table{border-collapse:collapse;font-variant-numeric:tabular-nums}
.jobsum th,.jobsum td{padding:.12em .9em .12em 0;text-align:left;vertical-align:top}
.jobsum th{font-weight:400;color:#525e6e;white-space:nowrap}
.jobsum .number{text-align:right;white-space:nowrap}
.jobsum .bars th,.jobsum .facts th{min-width:10em}
.jobsum .facts,.jobsum .facts tbody{display:block}
.jobsum h1+.facts tbody{columns:22em}
.jobsum h1+.facts th{min-width:7.5em}
.jobsum .facts tr{display:flex;break-inside:avoid}
.jobsum .bars{width:100%}
.jobsum .bars .track{width:100%;vertical-align:middle}
.jobsum .track div{height:.9em}
.jobsum .grid{margin:.6em 0}
.jobsum .grid tr{border-bottom:1px solid #e4e8ee}
.jobsum .grid td+td,.jobsum .grid th+th{padding-left:.9em}
.jobsum figure{margin:.6em 0;break-inside:avoid}
.jobsum svg{display:block;width:100%;height:auto}
.jobsum ul{list-style:none;margin:0;padding-left:1.2em}
.jobsum ul,.jobsum pre{font:.9em/1.5 ui-monospace,monospace}
.jobsum pre{background:#f1f4f8;padding:.7em;white-space:pre-wrap}
.jobsum .note{border-left:4px solid;padding:.1em .7em;break-inside:avoid}
@media print{.jobsum{font-size:10pt;padding:0}}
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    html += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string_view colour_of(Tone tone) {
  static constexpr std::array kColours{"#2b6cb0", "#c77c02", "#c53030"};
  return kColours.at(static_cast<std::size_t>(tone));
}

std::string inline_html(const Paragraph& paragraph) {
  const std::string link = escaped(paragraph.link);
  return escaped(paragraph.text) + (link.empty() ? "" : fmt::format(R"( <a href="{0}">{0}</a>)", link));
}

std::string svg_of(const Plots::Curve& curve, double seconds) {
  constexpr double kLeft = 44;
  constexpr double kWidth = 752;
  constexpr double kHeight = 64;
  constexpr double kBottom = 72;
  std::string svg = fmt::format(
      R"(<svg viewBox="0 0 800 92" role="img" aria-label="{} over time" font-size="12" fill="#525e6e">)",
      escaped(curve.label));
  for (const int percent : {0, 50, 100}) {
    const double y = kBottom - kHeight * percent / 100;
    svg += fmt::format(
        R"(<path d="M{} {}h{}" stroke="#ccd3dc"/><text x="{}" y="{}" text-anchor="end">{}%</text>)", kLeft, y,
        kWidth, kLeft - 6, y + 4, percent);
  }
  static constexpr std::array kAnchors{"start", "middle", "middle", "middle", "end"};
  for (int quarter = 0; quarter <= 4; ++quarter) {
    svg += fmt::format(R"(<text x="{}" y="89" text-anchor="{}">{}</text>)", kLeft + kWidth * quarter / 4,
                       kAnchors.at(quarter), time_text(seconds * quarter / 4));
  }
  const double step = kWidth / static_cast<double>(curve.percents.size());
  double x = kLeft;
  for (const Figure& value : curve.percents) {
    const double height = kHeight * std::min(value.value_or(100), 100.0) / 100;
    svg += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)", x,
        kBottom - height, step * 0.96, height, value ? colour_of(Tone::plain) : "#e4e8ee",
        escaped(percent_text(value)));
    if (!value) svg += fmt::format(R"(<text x="{:.1f}" y="44" text-anchor="middle">?</text>)", x + step / 2);
    x += step;
  }
  return svg + "</svg>";
}

struct HtmlRenderer {
  std::string operator()(const Facts& facts) const {
    std::string html = R"(<table class="facts">)";
    for (const Fact& fact : facts) {
      html += fmt::format("<tr><th>{}</th><td>{}</td></tr>", escaped(fact.label), escaped(fact.value));
    }
    return html + "</table>";
  }

  /// Not SVG, which most mail readers leave out.
  std::string operator()(const Bars& bars) const {
    std::string html = R"(<table class="bars">)";
    for (const Bar& bar : bars) {
      html += fmt::format(
          R"(<tr><th>{}</th><td class="track"><div style="background:#e4e8ee">)"
          R"(<div style="width:{:.1f}%;background:{}"></div></div></td><td class="number">{}</td></tr>)",
          escaped(bar.label), std::min(bar.percent.value_or(0), 100.0), colour_of(bar.tone),
          escaped(percent_text(bar.percent)));
    }
    return html + "</table>";
  }

  std::string operator()(const Plots& plots) const {
    std::string html;
    for (const Plots::Curve& curve : plots.curves) {
      html += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>", escaped(curve.label),
                          svg_of(curve, plots.seconds));
    }
    return html;
  }

  std::string operator()(const Listing& listing) const {
    std::string html = fmt::format("<h3>{}</h3><ul>", escaped(listing.heading));
    for (const std::string& line : listing.lines) html += fmt::format("<li>{}</li>", escaped(line));
    return html + "</ul>";
  }

  std::string operator()(const Table& table) const {
    const auto cell = [&](std::string_view tag, std::size_t column, const std::string& text) {
      return fmt::format("<{0}{1}>{2}</{0}>", tag, table.columns[column].numeric ? R"( class="number")" : "",
                         escaped(text));
    };
    std::string html = R"(<table class="grid"><tr>)";
    for (std::size_t i = 0; i < table.columns.size(); ++i) html += cell("th", i, table.columns[i].heading);
    for (std::size_t number = 0; number < table.row_count; ++number) {
      const std::vector<std::string> cells = table.row(number);
      html += "</tr><tr>";
      for (std::size_t i = 0; i < cells.size(); ++i) html += cell("td", i, cells[i]);
    }
    return html + "</tr></table>";
  }

  std::string operator()(const Paragraph& paragraph) const { return "<p>" + inline_html(paragraph) + "</p>"; }

  std::string operator()(const Note& note) const {
    return fmt::format(R"(<p class="note" style="border-color:{}">{}</p>)", colour_of(note.tone),
                       inline_html(note.paragraph));
  }

  std::string operator()(const Code& code) const {
    std::string html = code.caption.empty() ? "" : (*this)(Paragraph{code.caption});
    html += "<pre>";
    for (const std::string& line : code.lines) html += escaped(line) + '\n';
    return html + "</pre>";
  }
};

}  // namespace

std::string to_html(std::span<const Document> documents) {
  std::vector<std::string> titles;
  std::string body;
  for (const Document& document : documents) {
    titles.push_back(document.front().title);
    body += "<article class=\"jobsum\">\n";
    for (const Section& section : document) {
      if (section.blocks.empty()) continue;
      body +=
          fmt::format("<h{0}>{1}</h{0}>\n", &section == &document.front() ? 1 : 2, escaped(section.title));
      for (const Block& block : section.blocks) body += std::visit(HtmlRenderer(), block) + '\n';
    }
    body += "</article>\n";
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}</body>
</html>
)",
                     escaped(some_of(titles, kFewNames)), kStyle, body);
}

}  // namespace jobsum::report
