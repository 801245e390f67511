#pragma once
#include "jobsum/config/settings.hpp"

namespace jobsum {

/// jobsum sends the contents of whatever files its configuration names. So root takes none that could have
/// been written by anyone but SlurmUser and those who could replace slurm.conf. Throws Error.
void refuse_untrusted(const std::filesystem::path& file, const ConfigLocation& location);

}  // namespace jobsum
