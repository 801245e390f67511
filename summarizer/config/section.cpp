#include "section.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "jobsum/core/text.hpp"

namespace jobsum {

struct Section::Table {
  const toml::table& entries;
};

namespace {

std::optional<std::vector<std::string>> strings_of(const toml::node& node) {
  if (const auto* one = node.as_string()) return std::vector{std::string(trim(one->get()))};
  const toml::array* items = node.as_array();
  if (items == nullptr) return std::nullopt;
  std::vector<std::string> strings;
  for (const toml::node& item : *items) {
    if (!item.is_string()) return std::nullopt;
    strings.emplace_back(trim(item.as_string()->get()));
  }
  return strings;
}

}  // namespace

void Section::parse(std::string_view text, const std::filesystem::path& file, const Visit& visit) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error(fmt::format("{}:1: this is not UTF-8 text", file.string()),
                Hint{"save it as UTF-8, not UTF-16"});
  }
  toml::table entries;
  try {
    entries = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: {}", file.string(), error.source().begin.line, error.description()),
                Hint{"the file is TOML in UTF-8, where text goes in plain double quotes"});
  }
  const Table top{entries};
  Section(top, file, "").visit_whole(visit);
}

void Section::visit_whole(const Visit& visit) {
  visit(*this);
  for (const std::string& key : keys()) {
    if (!asked_.contains(key)) {
      throw error(key, "is not a setting",
                  Hint{fmt::format("the names known here are {}", fmt::join(asked_, ", "))});
    }
  }
}

void Section::table(const std::string& key, const Visit& visit) {
  if (!ask(key)) return;
  const toml::table* entries = table_.entries[key].as_table();
  if (entries == nullptr)
    throw error(key, "must be a table", Hint{fmt::format("put its keys under [{}{}]", prefix_, key)});
  const Table inner{*entries};
  Section(inner, file_, prefix_ + key + ".").visit_whole(visit);
}

void Section::tables(const std::string& key, const Visit& visit) {
  if (!ask(key)) return;
  if (!table_.entries[key].is_array_of_tables()) {
    throw error(key, "must be a list of tables", Hint{fmt::format("start each with [[{}{}]]", prefix_, key)});
  }
  for (const toml::node& item : *table_.entries[key].as_array()) {
    const Table inner{*item.as_table()};
    Section(inner, file_, prefix_ + key + ".").visit_whole(visit);
  }
}

bool Section::has(const std::string& key) const { return table_.entries.contains(key); }

bool Section::ask(const std::string& key) {
  asked_.insert(key);
  return has(key);
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> names;
  for (const auto& entry : table_.entries) names.emplace_back(entry.first.str());
  return names;
}

void Section::read(const std::string& key, bool& value) {
  if (!ask(key)) return;
  const auto* flag = table_.entries[key].as_boolean();
  if (flag == nullptr) throw error(key, "must be true or false", Hint{"write it without quotes"});
  value = flag->get();
}

void Section::read(const std::string& key, double& value) {
  if (!ask(key)) return;
  const auto number = table_.entries[key].value<double>();
  if (!(number >= 0)) throw error(key, "must be a number, 0 or more", Hint{"write it without quotes"});
  value = *number;
}

void Section::read(const std::string& key, std::string& value) {
  if (!ask(key)) return;
  const auto* text = table_.entries[key].as_string();
  if (text == nullptr) throw error(key, "must be text", Hint{"put it in double quotes"});
  value = trim(text->get());
}

void Section::read(const std::string& key, std::filesystem::path& value) {
  std::string text;
  read(key, text);
  if (!text.empty()) value = file_.parent_path() / text;
}

void Section::read(const std::string& key, Milliseconds& value) {
  if (!ask(key)) return;
  const auto length = parse_duration(table_.entries[key].value_or(std::string_view()));
  if (!(length > 0ms))
    throw error(key, "must be a length of time above 0", Hint{R"(write it like "30s" or "10m")"});
  value = *length;
}

void Section::read(const std::string& key, std::vector<std::string>& value) {
  if (!ask(key)) return;
  auto strings = strings_of(*table_.entries.get(key));
  if (!strings) throw error(key, "must be a list of texts", Hint{R"(write it like ["a", "b"])"});
  value = std::move(*strings);
}

void Section::read(const std::string& key, std::vector<std::vector<std::string>>& value) {
  if (!ask(key)) return;
  const auto wrong = [&] {
    return error(key, "must be a list of lists", Hint{R"(write it like [["a", "b"], ["c"]])"});
  };
  const toml::array* items = table_.entries[key].as_array();
  if (items == nullptr) throw wrong();
  value.clear();
  for (const toml::node& item : *items) {
    auto strings = strings_of(item);
    if (!strings) throw wrong();
    value.push_back(std::move(*strings));
  }
}

Error Section::error(const std::string& key, const std::string& problem, const Hint& hint) const {
  const toml::node* node = has(key) ? table_.entries.get(key) : &table_.entries;
  return {fmt::format("{}:{}: {}{} {}", file_.string(), std::max(1U, node->source().begin.line), prefix_,
                      excerpt(key), problem),
          hint};
}

}  // namespace jobsum
