#include "jobsum/pipeline/complaints.hpp"

#include <fmt/format.h>

#include "jobsum/log/log.hpp"

namespace jobsum {

void Complaints::say(const std::string& message, Instant now) {
  constexpr std::size_t kMostKinds = 100;
  if (message.empty()) return;
  std::string words = message;
  std::erase_if(words, [](char letter) { return letter >= '0' && letter <= '9'; });
  if (kinds_.size() >= kMostKinds)
    std::erase_if(kinds_, [&](const auto& entry) { return entry.second.quiet_until <= now; });
  // Past the limit, all new kinds share one turn.
  Kind& kind = kinds_[kinds_.size() < kMostKinds || kinds_.contains(words) ? words : ""];
  if (now < kind.quiet_until) {
    ++kind.unsaid;
    return;
  }
  log::warning(kind.unsaid == 0 ? message : fmt::format("{} (and {} like it before)", message, kind.unsaid));
  kind = {now + 1min, 0};
}

}  // namespace jobsum
