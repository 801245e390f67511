#include "jobsum/slurm/host_list.hpp"

#include <fmt/format.h>
#include <slurm/slurm.h>

#include <cctype>
#include <memory>
#include <utility>

#include "jobsum/core/error.hpp"
#include "jobsum/core/text.hpp"

namespace jobsum::slurm {
namespace {

double count_in_brackets(std::string_view ranges) {
  constexpr std::uint32_t kLongestRange = 65'536;  // libslurm's limit.
  if (ranges.starts_with(',') || ranges.ends_with(',') || ranges.find(",,") != std::string_view::npos)
    return 0;
  double count = 0;
  for (const std::string_view range : split(ranges, ",")) {
    const auto low = parse_number<std::uint32_t>(range.substr(0, range.find('-')));
    const auto high = parse_number<std::uint32_t>(range.substr(range.find('-') + 1));
    if (!low || !high || low > high || *high - *low >= kLongestRange) return 0;
    count += *high - *low + 1.0;
  }
  return count;
}

/// 0 for a malformed list, on which libslurm leaks. Nor can it be asked for the count: it multiplies out a
/// name with several brackets first.
double count_hosts(std::string_view list) {
  double count = 0;
  double of_this_name = 1;
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at] == ',') count += std::exchange(of_this_name, 1);
    if (list[at] == ']' || std::isgraph(static_cast<unsigned char>(list[at])) == 0) return 0;
    if (list[at] != '[') continue;
    const std::size_t close = list.find(']', at);
    if (close == std::string_view::npos) return 0;
    const double choices = count_in_brackets(list.substr(at + 1, close - at - 1));
    if (choices == 0) return 0;
    of_this_name *= choices;
    at = close;
  }
  return count + of_this_name;
}

}  // namespace

std::vector<std::string> expand_hosts(const std::string& list) {
  if (list.find_first_of("[,") == std::string::npos) return {list};
  const double count = count_hosts(list);
  const Hint hint{"check the record with `sacct -o NodeList%200`"};
  if (count > kMostHosts) {
    throw Error(fmt::format("its node list \"{}\" is over the limit of {} nodes", excerpt(list), kMostHosts),
                hint);
  }
  auto* raw = count > 0 ? slurm_hostlist_create(list.c_str()) : nullptr;
  if (raw == nullptr) throw Error(fmt::format("its node list \"{}\" is malformed", excerpt(list)), hint);
  const std::unique_ptr<std::remove_pointer_t<decltype(raw)>, void (*)(decltype(raw))> hosts(
      raw, slurm_hostlist_destroy);
  std::vector<std::string> names;
  while (const std::unique_ptr<char, void (*)(void*)> name{slurm_hostlist_shift(raw), std::free})
    names.emplace_back(name.get());
  return names;
}

}  // namespace jobsum::slurm
