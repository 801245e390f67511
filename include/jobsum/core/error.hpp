#pragma once
#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace jobsum {

/// What the reader of an error should do next.
struct Hint {
  std::string text;
};

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause) : std::runtime_error(cause), cause_size_(cause.size()) {}
  Error(const std::string& cause, const Hint& hint)
      : std::runtime_error(cause + "; " + hint.text), cause_size_(cause.size()) {}

  /// The two parts of what().
  [[nodiscard]] std::string_view cause() const { return std::string_view(what()).substr(0, cause_size_); }
  [[nodiscard]] std::string_view hint() const {
    const std::string_view whole = what();
    return whole.substr(std::min(whole.size(), cause_size_ + 2));
  }

 private:
  std::size_t cause_size_;
};

/// A server failed in a way that no one job caused, so the next job would fail too.
class Outage : public Error {
 public:
  using Error::Error;
};

/// The command line is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

[[nodiscard]] inline std::string errno_text(int number = errno) {
  return std::generic_category().message(number);
}

}  // namespace jobsum
