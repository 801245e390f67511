#pragma once
#include <string>

#include "jobsum/core/descriptor.hpp"

namespace jobsum::exporter {

struct Listener {
  Descriptor socket;
  /// As HOST:PORT, with the port that the kernel chose in place of 0.
  std::string address;
};

/// Takes HOST:PORT, [IPV6]:PORT, or :PORT for every address. Throws UsageError or Error.
[[nodiscard]] Listener listen_on(const std::string& address);

}  // namespace jobsum::exporter
