#pragma once

namespace jobsum::slurm {

/// The PRIVATE_DATA_* bits that apply to this process's user. slurmctld gives no sign when it leaves other
/// users' jobs out of a reply, so this has to be worked out beforehand. Throws Error.
[[nodiscard]] unsigned hidden_from_caller();

}  // namespace jobsum::slurm
