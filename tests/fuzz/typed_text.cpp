// TRES strings, times, job ids and host lists.
#include <cstdlib>

#include "jobsum/core/error.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/slurm/host_list.hpp"
#include "jobsum/slurm/tres.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace jobsum;
  const std::string_view text(bytes, size);
  static const slurm::TresNames kNames{{1, "cpu"},      {2, "mem"},        {4, "node"},
                                       {5, "gres/gpu"}, {6, "gres/gpu:a"}, {7, "gres/mps"}};
  if (slurm::parse_allocation(text, kNames).gpus < 0) std::abort();
  if (printable(printable(text)) != printable(text)) std::abort();
  try {
    std::ignore = format_time(parse_time(text, Time(Seconds(1'800'000'000))));
  } catch (const UsageError&) {
    // A clear refusal is a right answer.
  }
  try {
    const JobId id = JobId::parse(text);
    if (JobId::parse(to_string(id)) != id) std::abort();
  } catch (const UsageError&) {
  }
  try {
    if (static_cast<double>(slurm::expand_hosts(std::string(text)).size()) > slurm::kMostHosts) std::abort();
  } catch (const Error&) {
  }
  return 0;
}
