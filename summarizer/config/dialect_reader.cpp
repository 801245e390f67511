#include "dialect_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "jobsum/core/text.hpp"

namespace jobsum {
namespace {

constexpr std::string_view kBuiltIn =
#include "dialects.inc"
    ;

constexpr std::array<const char*, kQuantities> kQuantityKeys{
    "memory_total", "memory_used", "cpu_seconds", "cpus",        "utilization",
    "sm_activity",  "power",       "energy",      "memory_peak", "oom_kills"};

const std::map<std::string_view, double>& units() {
  static const std::map<std::string_view, double> kUnits{
      {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"kB", 1e3},  {"MB", 1e6},
      {"GB", 1e9},     {"ms", 1e-3},    {"us", 1e-6},    {"ns", 1e-9}, {"ratio", 100},
      {"mW", 1e-3},    {"uW", 1e-6},    {"mJ", 1e-3},    {"uJ", 1e-6}};
  return kUnits;
}

Formula parse_formula(const Section& section, const std::string& key, std::string_view text) {
  const auto wrong = [&] {
    return section.error(
        key, fmt::format("has the formula \"{}\", which cannot be read", excerpt(text)),
        Hint{R"(write it like "a", "a + b? - c in MiB" or "count a", with spaces between the words)"});
  };
  std::vector<std::string_view> words = split(text, " \t");
  Formula formula;
  if (words.size() > 2 && words[words.size() - 2] == "in") {
    if (!units().contains(words.back())) throw wrong();
    formula.scale = units().at(words.back());
    words.resize(words.size() - 2);
  }
  formula.counts_series = words.size() == 2 && words.front() == "count";
  if (formula.counts_series) words.erase(words.begin());
  if (words.size() % 2 == 0 || words.front().ends_with('?')) throw wrong();
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const std::string_view sign = i == 0 ? "+" : words[i - 1];
    if (sign != "+" && sign != "-") throw wrong();
    const bool optional = words[i].ends_with('?');
    if (optional) words[i].remove_suffix(1);
    check_name(section, key, words[i]);
    formula.terms.push_back({std::string(words[i]), sign == "+" ? 1.0 : -1.0, optional});
  }
  return formula;
}

void read_formulas(Section& section, const std::string& key, std::vector<Formula>& formulas) {
  std::vector<std::string> texts;
  section.read(key, texts);
  if (section.has(key)) formulas.clear();
  for (const std::string& text : texts) formulas.push_back(parse_formula(section, key, text));
}

void read_job_link(Section& section, Dialect& dialect) {
  section.read("job_label", dialect.job_label);
  section.read("job_prefix", dialect.job_prefix);
  section.read("node_in_job_label", dialect.node_in_job_label);
  if (section.has("job_label")) {
    check_name(section, "job_label", dialect.job_label);
    dialect.owner.reset();
  }
  if (!dialect.node_in_job_label.empty() && dialect.node_in_job_label.find("{}") == std::string::npos) {
    throw section.error("node_in_job_label", "does not say where the node stands",
                        Hint{"mark the place with {}"});
  }
  section.table("owner", [&](Section& table) {
    Ownership& owner = dialect.owner.emplace();
    table.read("metric", owner.metric);
    table.read("job_label", owner.job_label);
    table.read("join", owner.join);
    check_name(table, "metric", owner.metric);
    if (table.has("job_label")) check_name(table, "job_label", owner.job_label);
    if (owner.join.empty())
      throw table.error("join", "is missing", Hint{"list the labels that identify a GPU"});
    dialect.job_label.clear();
  });
}

/// A misspelt key is the likelier cause, so this runs after the check for those.
std::optional<Error> incompleteness(const Section& section, const Dialect& dialect) {
  if (dialect.name.empty()) return section.error("name", "is missing", Hint{"give the dialect a name"});
  if (dialect.job_label.empty() && !dialect.owner) {
    return section.error("job_label", "is missing",
                         Hint{"name the label that holds the job id, or give an owner"});
  }
  const bool gpu = dialect.kind == DeviceKind::gpu;
  if (!gpu && (dialect.owner || !dialect.formulas.of(Quantity::utilization).empty())) {
    return section.error("gpu_labels", "is missing", Hint{"name the label that tells a node's GPUs apart"});
  }
  for (const Quantity needed : {Quantity::memory_used, gpu ? Quantity::utilization : Quantity::cpu_seconds}) {
    if (dialect.formulas.of(needed).empty()) {
      return section.error(kQuantityKeys.at(static_cast<std::size_t>(needed)), "is missing",
                           Hint{"name its metric"});
    }
  }
  return std::nullopt;
}

Dialect read_dialect(Section& section, const std::vector<Dialect>& earlier) {
  Dialect dialect;
  std::string like;
  section.read("like", like);
  if (!like.empty()) {
    const auto model = std::ranges::find(earlier, like, &Dialect::name);
    if (model == earlier.end())
      throw section.error("like", "names no earlier dialect", Hint{"see docs/dialects.md"});
    dialect = *model;
  }
  section.read("name", dialect.name);
  read_job_link(section, dialect);
  section.read("match", dialect.match);
  for (const auto& [label, pattern] : dialect.match) check_name(section, "match", label);
  section.read("host_labels", dialect.host_labels);
  section.read("sum_over", dialect.sum_over);
  section.read("gpu_labels", dialect.gpu_labels);
  section.read("slice_labels", dialect.slice_labels);
  section.read("whole_gpu_values", dialect.whole_gpu_values);
  section.read("uuid_labels", dialect.uuid_labels);
  section.read("model_labels", dialect.model_labels);
  for (std::size_t i = 0; i < kQuantities; ++i)
    read_formulas(section, kQuantityKeys.at(i), dialect.formulas.at(i));
  read_formulas(section, "slice_utilization", dialect.slice_utilization);
  dialect.kind = dialect.gpu_labels.empty() ? DeviceKind::cgroup : DeviceKind::gpu;
  return dialect;
}

/// Inserts the section's dialects, in their order, ahead of those already known.
void read_ahead(Section& top, std::vector<Dialect>& dialects) {
  std::optional<Error> incomplete;
  std::ptrdiff_t own = 0;
  top.tables("dialect", [&](Section& section) {
    Dialect dialect = read_dialect(section, dialects);
    if (!incomplete) incomplete = incompleteness(section, dialect);
    const auto namesake = std::ranges::find(dialects, dialect.name, &Dialect::name);
    if (namesake != dialects.end()) {
      *namesake = std::move(dialect);
    } else {
      dialects.insert(dialects.begin() + own++, std::move(dialect));
    }
  });
  if (incomplete) throw Error(*incomplete);
}

}  // namespace

void check_name(const Section& section, const std::string& key, std::string_view name) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == ':';
  };
  if (name.empty() || !std::ranges::all_of(name, allowed) || (name.front() >= '0' && name.front() <= '9')) {
    throw section.error(key, fmt::format("has \"{}\" for a metric or label name", excerpt(name)),
                        Hint{"such a name has only letters, digits and underscores"});
  }
}

std::vector<Dialect> read_dialects(Section& top) {
  std::vector<Dialect> dialects;
  Section::parse(kBuiltIn, "dialects.toml", [&](Section& built_in) { read_ahead(built_in, dialects); });
  read_ahead(top, dialects);
  return dialects;
}

std::vector<std::string> Dialect::metrics() const {
  std::set<std::string> names;
  const auto add = [&](const std::vector<Formula>& choices) {
    for (const Formula& formula : choices) {
      for (const Formula::Term& term : formula.terms) names.insert(term.metric);
    }
  };
  std::ranges::for_each(formulas, add);
  add(slice_utilization);
  return {names.begin(), names.end()};
}

}  // namespace jobsum
