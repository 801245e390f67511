#pragma once
#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace jobsum {

/// What the reader of an error should do next.
struct Hint {
  std::string text;
};

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause) : std::runtime_error(cause) {}
  Error(const std::string& cause, const Hint& hint) : std::runtime_error(cause + "; " + hint.text) {}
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
