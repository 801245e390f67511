#include "support/history.hpp"

#include <fmt/format.h>

#include <array>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {
namespace {

using Json = rapidjson::Value;

constexpr std::array kClusters{"lab", "annex"};

std::string key_of(const Json& truth) {
  return fmt::format("{} {} {} {}", truth["cluster"].GetString(), truth["id"].GetInt(),
                     truth["state"].GetInt(), truth["end"].GetInt64());
}

bool agrees(const Json& stored, const Json& truth, double tolerance) {
  if (!truth.IsObject())
    return stored.IsNumber() && std::abs(stored.GetDouble() - truth.GetDouble()) <= tolerance;
  unsigned expected = 0;
  for (const auto& entry : truth.GetObject()) {
    const std::string_view name = entry.name.GetString();
    if (name == "true_counter") continue;
    // Both are stored to 0.1, and only the truth's CPU time is rounded.
    const double allowed = name == "total_time" ? 0.1001 : (name == "gpu_utilization" ? 0.0501 : tolerance);
    if (!stored.HasMember(entry.name) || !agrees(stored[entry.name], entry.value, allowed)) return false;
    ++expected;
  }
  return stored.MemberCount() == expected;
}

bool is_true(const std::string& comment, const Json& truth) {
  const std::string expected = truth["expect"].GetString();
  if (expected != "summary") return comment == (expected.empty() ? "NULL" : "JS1:" + expected);
  if (!has_classic_shape(comment)) return false;
  const auto stored = parse_json(js1::to_json(comment));
  return agrees(stored["nodes"], truth["nodes"], 0) && stored["gpus"] == truth["gpus"] &&
         stored["total_time"] == truth["total_time"] && stored["jobsum"]["coverage"].GetDouble() == 1;
}

}  // namespace

History::History(const Sandbox& sandbox, const Words& options) : sandbox_(sandbox) {
  const std::string tables = sandbox.sql(R"(SHOW TABLES LIKE '%\_job\_table')");
  for (const std::string_view table : split(tables, "\n")) sandbox.sql(fmt::format("DELETE FROM {}", table));
  truths_ = sandbox.control("history", options);
}

std::string History::backfill(const Words& options) const {
  std::string counts;
  for (const char* cluster : kClusters)
    counts += sandbox_.jobsum(Words{"backfill", "-c", cluster} + options).checked();
  return counts;
}

std::map<std::string, std::string> History::comments() const {
  std::map<std::string, std::string> by_key;
  for (const char* cluster : kClusters) {
    const std::string rows = sandbox_.sql(fmt::format(
        "SELECT CONCAT_WS(' ', '{0}', id_job, state, time_end), admin_comment FROM {0}_job_table", cluster));
    for (const std::string_view row : split(rows, "\n"))
      by_key.emplace(row.substr(0, row.find('\t')), row.substr(row.find('\t') + 1));
  }
  return by_key;
}

boost::test_tools::assertion_result History::is_stored() const {
  const auto stored = comments();
  const auto lines = split(truths_, "\n");
  boost::test_tools::assertion_result result(!lines.empty() && lines.size() == stored.size());
  int wrong = 0;
  for (const std::string_view line : lines) {
    const auto truth = parse_json(line);
    const std::string& comment = stored.at(key_of(truth));
    if (is_true(comment, truth) || ++wrong > 2) continue;
    result = false;
    result.message() << "\ntrue: " << line
                     << "\nstored: " << (comment.starts_with("JS1:H") ? js1::to_json(comment) : comment);
  }
  result.message() << "\n" << wrong << " of " << lines.size() << " runs are wrong";
  return result;
}

double History::cpu_error_of_brief_runs() const {
  const auto stored = comments();
  double errors = 0;
  int count = 0;
  for (const std::string_view line : split(truths_, "\n")) {
    const auto truth = parse_json(line);
    if (std::string_view(truth["expect"].GetString()) != "summary" || truth["total_time"].GetInt() > 300)
      continue;
    double counter = 0;
    for (const auto& node : truth["nodes"].GetObject()) counter += node.value["true_counter"].GetDouble();
    errors += std::abs(js1::decode(stored.at(key_of(truth))).totals().cpu_seconds.value() / counter - 1);
    ++count;
  }
  return errors / count;
}

void History::erase_comments() const {
  for (const char* cluster : kClusters)
    sandbox_.sql(fmt::format("UPDATE {}_job_table SET admin_comment = NULL", cluster));
}

std::string History::fingerprint(bool with_comments) const {
  const std::string columns =
      sandbox_.sql(fmt::format("SELECT GROUP_CONCAT('`', column_name, '`') FROM information_schema.columns "
                               "WHERE table_name = 'lab_job_table' {}",
                               with_comments ? "" : "AND column_name NOT IN ('admin_comment', 'mod_time')"));
  std::string sums;
  for (const char* cluster : kClusters)
    sums += sandbox_.sql(
                fmt::format("SELECT SUM(CRC32(CONCAT_WS('|', {}))) FROM {}_job_table", columns, cluster)) +
            " ";
  return sums;
}

}  // namespace jobsum::test
