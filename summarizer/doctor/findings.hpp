#pragma once
#include <fmt/ranges.h>

#include <functional>
#include <string>
#include <vector>

#include "jobsum/core/error.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/doctor/doctor.hpp"

namespace jobsum::doctor {

/// A check without its name.
struct Result {
  Status status = Status::ok;
  std::string seen;
  std::string fix{};
  std::vector<std::string> lines{};
};

class Findings {
 public:
  /// Adds the check's result, or the Error that it throws as a failure. True if it passed or only warned.
  bool add(const std::string& name, const std::function<Result()>& check) {
    Result result;
    try {
      result = check();
    } catch (const Error& error) {
      result = {Status::failed, std::string(error.cause()), std::string(error.hint())};
    }
    checks_.push_back(
        {name, result.status, std::move(result.seen), std::move(result.fix), std::move(result.lines)});
    return result.status == Status::ok || result.status == Status::warning;
  }

  /// Runs the check only if what it needs is there.
  bool add_if(bool possible, const std::string& needed, const std::string& name,
              const std::function<Result()>& check) {
    return add(
        name, possible ? check : [&] {
          return Result{Status::skipped, "needs " + needed};
        });
  }

  [[nodiscard]] bool any_failed() const { return doctor::any_failed(checks_); }
  [[nodiscard]] std::vector<Check> take() { return std::move(checks_); }

 private:
  std::vector<Check> checks_;
};

}  // namespace jobsum::doctor
