#pragma once
#include <span>
#include <string>

#include "connection.hpp"
#include "jobsum/slurm/accounting.hpp"

namespace jobsum::slurm {

/// Sets the comment of the records with the run's cluster, id, state and end, and returns how many there
/// were.
[[nodiscard]] int modify_comment(Connection& connection, const Run& run, std::string comment);
/// Does the work of JobStore::write. A writer that is named takes turns with the others.
void write_comments(Connection& connection, const std::string& cluster, std::span<Write> writes,
                    std::optional<Writer> writer);

}  // namespace jobsum::slurm
