#pragma once
#include <functional>
#include <string>

#include "jobsum/exporter/snapshot.hpp"

namespace CLI {
class App;
}

namespace jobsum::exporter {

struct Program {
  std::string name;
  std::string description;
  int default_port = 0;
  /// Its own flags, beside --web.*, --log.* and --version.
  std::function<void(CLI::App&)> add_flags;
  /// Called once the flags are read. It may start threads, and may throw Error or UsageError.
  std::function<Collect()> start;
  /// Follows the name and version in --version.
  std::string version_note{};
};

/// All of main(). It serves until SIGTERM or SIGINT, and then ends the process with status 0 at once: it runs
/// no destructors, so a call that hangs cannot hold it up. It returns only if it never served.
[[nodiscard]] int run(const Program& program, int argc, char** argv);

}  // namespace jobsum::exporter
