#pragma once
#include <span>
#include <string>

#include "connection.hpp"
#include "jobsum/core/ports.hpp"

namespace jobsum::slurm {

/// Does the work of JobStore::write.
void write_comments(Connection& connection, const std::string& cluster, std::span<Write> writes);

}  // namespace jobsum::slurm
