// What Slurm itself spends on any SPANK plugin that has an epilog.
#include "spank_hook.hpp"

extern "C" int slurm_spank_job_epilog(spank_t /*spank*/, int /*argc*/, char** /*argv*/) {
  return ESPANK_SUCCESS;
}
