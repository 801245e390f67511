#pragma once
#include <unistd.h>

#include <string>
#include <utility>

#include "jobsum/core/error.hpp"

namespace jobsum {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes what a system call returned, and throws "cannot <action>: ..." if that failed.
  Descriptor(int number, const std::string& action) : number_(number) {
    if (number < 0) {
      const std::string cause = errno_text();
      throw Error("cannot " + action + ": " + cause);
    }
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace jobsum
