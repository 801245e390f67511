#pragma once
#include <slurm/slurm.h>
#include <sys/types.h>

#include <string>
#include <vector>

// Every Slurm daemon exports its copy of slurm.conf, whose type is public.
extern "C" slurm_conf_t slurm_conf;

namespace jobsum::plugin {

struct WorkerLaunch {
  /// After `jobsum worker`.
  std::vector<std::string> arguments;
  /// Empty for jobsum's usual search.
  std::string config_file;
  /// Its whole environment is SLURM_CONF with this value.
  std::string slurm_conf_file;
  /// Its standard input and error; /dev/null if negative.
  int input = -1;
  int errors = -1;
};

/// Starts the worker in a session of its own, with none of the daemon's signals, descriptors or environment.
/// Throws Error.
pid_t launch(const WorkerLaunch& worker);

}  // namespace jobsum::plugin
