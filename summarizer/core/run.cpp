#include "jobsum/core/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "jobsum/core/error.hpp"
#include "jobsum/core/text.hpp"

namespace jobsum {

std::string_view to_string(State state) {
  static constexpr std::array<std::string_view, 16> kNames{
      "PENDING",   "RUNNING",   "SUSPENDED", "COMPLETED",     "CANCELLED", "FAILED",   "TIMEOUT", "NODE_FAIL",
      "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY", "REQUEUED",  "RESIZING", "REVOKED", "UNKNOWN"};
  return kNames.at(static_cast<std::size_t>(state));
}

JobId JobId::parse(std::string_view text) {
  // Slurm gives the highest numbers meanings of their own, such as "any task".
  constexpr std::uint32_t kFirstReserved = 0xfffffff0;
  text = trim(text);
  const std::size_t separator = text.find_first_of("_+");
  const bool plain = separator == std::string_view::npos;
  const auto number = parse_number<std::uint32_t>(text.substr(0, separator));
  const auto index = parse_number<std::uint32_t>(plain ? "0" : text.substr(separator + 1));
  if (!number || !index || *number == 0 || std::max(*number, *index) >= kFirstReserved) {
    throw UsageError(fmt::format("\"{}\" is not a job id", excerpt(text)),
                     Hint{"write it like 123, 123_4 or 123+1"});
  }
  if (plain) return {*number};
  return {*number, text[separator] == '_' ? Kind::array_task : Kind::het_component, *index};
}

std::string to_string(const JobId& id) {
  if (id.kind == JobId::Kind::plain) return std::to_string(id.number);
  return fmt::format("{}{}{}", id.number, id.kind == JobId::Kind::array_task ? '_' : '+', id.index);
}

std::vector<Run> runs_of(const JobId& id, std::vector<Run> found) {
  if (id.kind == JobId::Kind::plain)
    std::erase_if(found, [&](const Run& run) { return run.id != id.number; });
  std::ranges::sort(found, {}, &Run::age);
  return found;
}

}  // namespace jobsum
