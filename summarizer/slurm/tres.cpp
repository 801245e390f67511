#include "jobsum/slurm/tres.hpp"

#include <algorithm>
#include <cmath>

#include "jobsum/core/text.hpp"

namespace jobsum::slurm {
namespace {

/// Slurm writes its "no value" as a huge count.
constexpr std::uint64_t kImpossibleCount = 1ULL << 48U;
constexpr double kMostGpus = 1e8;

bool is_gres(std::string_view name, std::string_view gres) {
  return name.starts_with(gres) && (name.size() == gres.size() || name[gres.size()] == ':');
}

/// Reads "8" or "1.50G". Slurm's prefixes are binary.
std::optional<double> parse_amount(std::string_view text) {
  const std::size_t prefix =
      text.empty() ? std::string_view::npos : std::string_view("KMGTP").find(text.back());
  const bool scaled = prefix != std::string_view::npos;
  if (scaled) text.remove_suffix(1);
  const auto number = parse_number<double>(text);
  if (!number || !(*number >= 0 && *number < static_cast<double>(kImpossibleCount))) return std::nullopt;
  return scaled ? std::ldexp(*number, 10 * static_cast<int>(prefix + 1)) : *number;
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

Allocation parse_named_allocation(std::string_view tres) {
  Allocation allocation;
  for (const std::string_view item : split(tres, ",")) {
    const auto amount = [&] { return parse_amount(item.substr(item.find('=') + 1)); };
    if (item.starts_with("cpu=")) allocation.cpus = amount();
    if (item.starts_with("mem=")) allocation.memory_bytes = amount();
    if (item.starts_with("node=")) allocation.nodes = static_cast<std::size_t>(amount().value_or(0));
  }
  return allocation;
}

GpusByType parse_gpus(std::string_view gres) {
  GpusByType gpus;
  // Commas also part the numbers within brackets, but no such piece begins with "gpu".
  for (const std::string_view item : split(gres, ",")) {
    std::vector<std::string_view> fields =
        split(item.substr(0, item.find("(S:")).substr(0, item.find("(IDX:")), ":");
    std::erase(fields, "no_consume");
    if (fields.empty() || fields.front() != "gpu") continue;
    const std::optional<double> count = parse_amount(fields.back());
    if (count) fields.pop_back();
    const bool typed = fields.size() > 1 && fields[1] != "(null)";
    gpus[std::string(typed ? fields[1] : "")] += count.value_or(1);
  }
  return gpus;
}

}  // namespace jobsum::slurm
