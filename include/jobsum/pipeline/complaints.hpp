#pragma once
#include <map>
#include <string>

#include "jobsum/core/time.hpp"

namespace jobsum {

/// Logs what goes wrong in a process that keeps trying, without flooding the log.
class Complaints {
 public:
  /// Messages that differ only in their digits are logged once a minute, with a count of the others.
  void say(const std::string& message, Instant now);

 private:
  struct Kind {
    Instant quiet_until;
    long unsaid = 0;
  };

  std::map<std::string, Kind> kinds_;
};

}  // namespace jobsum
