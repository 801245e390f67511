#include "jobsum/slurm/tres.hpp"

#include <algorithm>

#include "jobsum/core/text.hpp"

namespace jobsum::slurm {
namespace {

/// Slurm writes its "no value" as a huge count.
constexpr std::uint64_t kImpossibleCount = 1ULL << 48U;
constexpr double kMostGpus = 1e8;

bool is_gres(std::string_view name, std::string_view gres) {
  return name.starts_with(gres) && (name.size() == gres.size() || name[gres.size()] == ':');
}

}  // namespace

Allocation parse_allocation(std::string_view tres, const TresNames& names) {
  Allocation allocation;
  double untyped_gpus = 0;
  double typed_gpus = 0;
  for (const std::string_view item : split(tres, ",")) {
    const std::size_t equals = item.find('=');
    const auto id = parse_number<unsigned>(item.substr(0, equals));
    const auto count = parse_number<std::uint64_t>(item.substr(equals + 1));
    if (equals == std::string_view::npos || !id || !names.contains(*id) || !(count > 0U) ||
        count >= kImpossibleCount)
      continue;
    const std::string& name = names.at(*id);
    const auto amount = static_cast<double>(*count);
    if (name == "cpu") allocation.cpus = amount;
    if (name == "node") allocation.nodes = *count;
    if (name == "mem") allocation.memory_bytes = amount * 0x1p20;
    if (is_gres(name, "gres/gpu")) (name == "gres/gpu" ? untyped_gpus : typed_gpus) += amount;
    if (is_gres(name, "gres/shard") || is_gres(name, "gres/mps")) allocation.shares_gpus = true;
  }
  if (std::ranges::any_of(names, [](const auto& entry) { return is_gres(entry.second, "gres/gpu"); })) {
    // The untyped count includes the typed ones, but a site may account for either alone.
    allocation.gpus = static_cast<int>(std::min(std::max(untyped_gpus, typed_gpus), kMostGpus));
  }
  return allocation;
}

}  // namespace jobsum::slurm
