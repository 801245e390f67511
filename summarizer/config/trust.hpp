#pragma once
#include <filesystem>

namespace jobsum {

/// jobsum sends the contents of whatever files its configuration names. So root takes none that could have
/// been written by anyone who could not also have replaced slurm.conf. Throws Error.
void refuse_untrusted(const std::filesystem::path& file, const std::filesystem::path& slurm_conf);

}  // namespace jobsum
