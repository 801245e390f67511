// What both SPANK plugins need. They run as root in slurmd's prolog and epilog, which hold the job up and
// drain the node if they crash. Each includes this once.
#pragma once
#include <slurm/slurm.h>
extern "C" {  // The header declares the hooks outside its own such block.
#include <slurm/spank.h>
}

#include <cstdint>
#include <span>
#include <string>

#include "jobsum/core/error.hpp"

namespace jobsum::plugin {

/// The words after the plugin's name in plugstack.conf.
using Arguments = std::span<char* const>;

/// slurmd sets these variables. Those that come from the job's user all start with SPANK_.
[[nodiscard]] inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

[[nodiscard]] inline std::uint32_t job_item(spank_t spank, spank_item_t item) {
  std::uint32_t value = 0;
  if (spank_get_item(spank, item, &value) != ESPANK_SUCCESS)
    throw Error("Slurm did not say which job this is");
  return value;
}

/// What follows `key` in the plugin's one argument; empty without one.
[[nodiscard]] inline std::string argument(Arguments arguments, const std::string& key) {
  std::string path;
  for (const char* word : arguments) {
    if (std::string_view(word).starts_with(key)) {
      path = word + key.size();
    } else {
      slurm_error("jobsum: ignoring \"%s\" in plugstack.conf; that plugin takes only %sPATH", word,
                  key.c_str());
    }
  }
  return path;
}

/// Slurm always hears of success.
inline int run_hook(void (*action)(spank_t, Arguments), spank_t spank, int argc, char** argv) {
  try {
    action(spank, Arguments(argv, argc));
  } catch (const std::exception& error) {
    slurm_error("jobsum: %s", error.what());
  }
  return ESPANK_SUCCESS;
}

}  // namespace jobsum::plugin

// SPANK_PLUGIN declares these const, which in C++ hides them from Slurm.
// NOLINTBEGIN(modernize-avoid-c-arrays,misc-definitions-in-headers)
extern "C" const char plugin_name[] = JOBSUM_PLUGIN_NAME;
extern "C" const char plugin_type[] = "spank";
extern "C" const unsigned int plugin_version = SLURM_VERSION_NUMBER;
extern "C" const unsigned int spank_plugin_version = 1;
// NOLINTEND(modernize-avoid-c-arrays,misc-definitions-in-headers)
