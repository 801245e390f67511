#pragma once
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "jobsum/core/error.hpp"
#include "jobsum/core/time.hpp"

namespace jobsum {

/// One table of a TOML file. Each `read` leaves its target alone if the key is absent, and throws an
/// Error that names the line if the value is of the wrong kind.
class Section {
 public:
  using Visit = std::function<void(Section&)>;

  /// Visits the file's top level. After any visit, a key that nobody asked for is an error.
  static void parse(std::string_view text, const std::filesystem::path& file, const Visit& visit);
  void table(const std::string& key, const Visit& visit);
  void tables(const std::string& key, const Visit& visit);

  [[nodiscard]] bool has(const std::string& key) const;
  void read(const std::string& key, bool& value);
  void read(const std::string& key, double& value);
  void read(const std::string& key, std::string& value);
  void read(const std::string& key, std::filesystem::path& value);
  void read(const std::string& key, Milliseconds& value);
  /// One string counts as a list of one.
  void read(const std::string& key, std::vector<std::string>& value);
  void read(const std::string& key, std::vector<std::vector<std::string>>& value);

  template <typename Value>
  void read(const std::string& key, std::optional<Value>& value) {
    if (ask(key)) read(key, value.emplace());
  }

  template <typename Value>
  void read(const std::string& key, std::map<std::string, Value>& values) {
    table(key, [&](Section& inner) {
      values.clear();
      for (const std::string& name : inner.keys()) inner.read(name, values[name]);
    });
  }

  /// An error at the key's line or, if the key is absent, at the table's.
  [[nodiscard]] Error error(const std::string& key, const std::string& problem, const Hint& hint) const;

 private:
  struct Table;

  Section(const Table& table, std::filesystem::path file, std::string prefix)
      : table_(table), file_(std::move(file)), prefix_(std::move(prefix)) {}
  [[nodiscard]] std::vector<std::string> keys() const;
  /// Notes that the key is a known one, and tells whether it is there.
  bool ask(const std::string& key);
  void visit_whole(const Visit& visit);

  const Table& table_;
  std::filesystem::path file_;
  std::string prefix_;
  std::set<std::string> asked_;
};

}  // namespace jobsum
