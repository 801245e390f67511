#include <fmt/ranges.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <array>
#include <cmath>
#include <utility>

#include "jobsum/core/text.hpp"
#include "jobsum/report/usage.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

struct Resource {
  std::string_view key;
  const char* heading;
  Hours UsageRow::*hours;
};
constexpr std::array<Resource, 3> kResources{{{"cpu", "CPU-hours", &UsageRow::cpu},
                                              {"memory_gb", "GB-hours", &UsageRow::memory},
                                              {"gpu", "GPU-hours", &UsageRow::gpu}}};

struct Gap {
  std::string_view key;
  std::string_view words;
  long UsageGaps::*count;
};
constexpr std::array<Gap, 5> kGaps{{{"too_short", "too short", &UsageGaps::too_short},
                                    {"no_samples", "without samples", &UsageGaps::no_samples},
                                    {"not_stored", "not stored", &UsageGaps::not_stored},
                                    {"foreign", "with someone else's comment", &UsageGaps::foreign},
                                    {"damaged", "damaged", &UsageGaps::damaged}}};

std::string_view name_of(Grouping grouping) {
  static constexpr std::array kNames{"job", "user", "account", "partition"};
  return kNames.at(static_cast<std::size_t>(grouping));
}

Figure if_known(const Hours& hours, double value) { return hours.known() ? Figure(value) : std::nullopt; }

/// At most five characters.
std::string brief(Figure hours) {
  if (!hours) return "?";
  if (*hours == 0) return "0";
  if (*hours < 0.05) return "<0.1";
  if (*hours < 99.95) return fmt::format("{:.1f}", *hours);
  if (*hours < 99'999.5) return fmt::format("{:.0f}", *hours);
  return *hours < 9'999'500 ? fmt::format("{:.0f}k", *hours / 1e3) : fmt::format("{:.0f}M", *hours / 1e6);
}

/// Visits the fields that CSV and JSON share, as (name, text) or (prefix, name, figure).
template <typename Text, typename Number>
void for_each_field(const UsageRow& row, Grouping grouping, Text text, Number number) {
  text(name_of(grouping), row.key);
  if (grouping == Grouping::job) {
    text("user", row.user);
    text("name", row.job_name);
  }
  number("", "jobs", static_cast<double>(row.jobs));
  number("", "jobs_without_summary", static_cast<double>(row.without_summary));
  for (const Resource& resource : kResources) {
    const Hours& hours = row.*resource.hours;
    number(resource.key, "_hours_allocated", hours.allocated);
    number(resource.key, "_hours_measured", hours.measured);
    number(resource.key, "_hours_used", if_known(hours, hours.used));
    number(resource.key, "_hours_wasted", if_known(hours, hours.wasted()));
    number(resource.key, "_percent_used", percent(hours.used, hours.measured));
  }
}

std::string number_text(double value) { return fmt::format("{}", std::round(value * 1e4) / 1e4); }

std::string csv_text(std::string_view text) {
  const std::string shown = printable(text);
  // A spreadsheet takes these as the start of a formula, even in quotes.
  std::string cell = trim(shown).find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char letter : shown) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string json_text(std::string_view text) {
  const std::string shown = printable(text);
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer>(buffer).String(shown.data(), shown.size());
  return buffer.GetString();
}

std::string json_object(const UsageRow& row, Grouping grouping) {
  std::string json;
  const auto add = [&](std::string_view prefix, std::string_view name, const std::string& value) {
    fmt::format_to(std::back_inserter(json), "{}\"{}{}\": {}", json.empty() ? "{" : ", ", prefix, name,
                   value);
  };
  for_each_field(
      row, grouping, [&](std::string_view name, const std::string& text) { add("", name, json_text(text)); },
      [&](std::string_view prefix, std::string_view name, Figure value) {
        add(prefix, name, value ? number_text(*value) : "null");
      });
  return json + '}';
}

}  // namespace

void Usage::write(UsageFormat format, const Output& output) const {
  if (format == UsageFormat::table) write_as_table(output);
  if (format == UsageFormat::csv) write_as_csv(output);
  if (format == UsageFormat::json) write_as_json(output);
}

std::string Usage::gaps_in_words() const {
  std::vector<std::string> causes;
  for (const Gap& gap : kGaps) {
    if (gaps_.*gap.count > 0) causes.push_back(fmt::format("{} {}", gaps_.*gap.count, gap.words));
  }
  std::string text = fmt::format("{} of {} had no summary", total_.without_summary,
                                 count_text(static_cast<double>(total_.jobs), "job"));
  if (!causes.empty()) text += fmt::format(" ({})", fmt::join(causes, ", "));
  if (gaps_.partial > 0) text += fmt::format(", and {} only a partial one", gaps_.partial);
  return text;
}

void Usage::write_as_table(const Output& output) const {
  const bool by_job = grouping_ == Grouping::job;
  const std::vector<const UsageRow*> rows = ranked();
  Table table{{{std::string(name_of(grouping_)), false}}, rows.size() + 1, {}};
  if (!by_job) table.columns.insert(table.columns.end(), {{"all", true, "jobs"}, {"unseen", true, "jobs"}});
  for (const Resource& resource : kResources) {
    for (const char* heading : {"alloc", "used", "waste"})
      table.columns.push_back({heading, true, resource.heading});
  }
  if (by_job) table.columns.insert(table.columns.end(), {{"user", false}, {"name", false}});
  table.row = [&](std::size_t number) {
    const UsageRow& row = number < rows.size() ? *rows[number] : total_;
    std::vector<std::string> cells{number < rows.size() ? row.key : "(total)"};
    if (cells.front().empty()) cells.front() = "(none)";
    if (!by_job) cells.insert(cells.end(), {std::to_string(row.jobs), std::to_string(row.without_summary)});
    for (const Resource& resource : kResources) {
      const Hours& hours = row.*resource.hours;
      cells.insert(cells.end(), {brief(hours.allocated), brief(if_known(hours, hours.used)),
                                 brief(if_known(hours, hours.wasted()))});
    }
    if (by_job) cells.insert(cells.end(), {row.user, row.job_name});
    return cells;
  };
  const std::string when = fmt::format("from {} to {}", format_time(whole_seconds(window_.after) + 1s),
                                       format_time(whole_seconds(window_.until)));
  if (total_.jobs == 0) return output(fmt::format("No matching job that you may see ended {}.\n", when));
  output(fmt::format("Jobs that ended {}, worst first\n\n", when));
  write_table(table, "", output);
  output('\n' + wrap(gaps_in_words() +
                         ". What was not measured counts as allocated, but as neither used nor wasted.",
                     ""));
}

void Usage::write_as_csv(const Output& output) const {
  std::string line;
  const auto end_line = [&] {
    line.back() = '\n';
    output(line);
    line.clear();
  };
  for_each_field(
      total_, grouping_, [&](std::string_view name, const std::string&) { line += fmt::format("{},", name); },
      [&](std::string_view prefix, std::string_view name, Figure) {
        line += fmt::format("{}{},", prefix, name);
      });
  end_line();
  for (const UsageRow* row : ranked()) {
    for_each_field(
        *row, grouping_, [&](std::string_view, const std::string& text) { line += csv_text(text) + ','; },
        [&](std::string_view, std::string_view, Figure value) {
          line += (value ? number_text(*value) : "") + ',';
        });
    end_line();
  }
}

void Usage::write_as_json(const Output& output) const {
  std::vector<std::string> gaps;
  gaps.reserve(kGaps.size());
  for (const Gap& gap : kGaps) gaps.push_back(fmt::format("\"{}\": {}", gap.key, gaps_.*gap.count));
  output(
      fmt::format("{{\"since\": \"{}\", \"until\": \"{}\",\n\"without_summary\": {{{}}}, \"partial\": "
                  "{},\n\"total\": {},\n\"rows\": [",
                  format_time(whole_seconds(window_.after) + 1s), format_time(whole_seconds(window_.until)),
                  fmt::join(gaps, ", "), gaps_.partial, json_object(total_, grouping_)));
  const char* separator = "\n";
  for (const UsageRow* row : ranked()) output(std::exchange(separator, ",\n") + json_object(*row, grouping_));
  output("\n]}\n");
}

}  // namespace jobsum::report
