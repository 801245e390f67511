#include "cache.hpp"

#include <fmt/format.h>

#include "jobsum/log/log.hpp"

namespace jobsum::exporter {

const Totals* Cache::get() {
  const Clock::time_point now = Clock::now();
  if (!latest_.valid() || (ends_by(now) && now >= latest_.get().ended + timing_.period)) {
    deadline_ = now + timing_.timeout;
    latest_ = std::async(std::launch::async, &Cache::attempt, this);
  }
  if (!ends_by(deadline_)) {
    log_change(fmt::format(
        "slurmctld has not answered within {} s; check it with `scontrol ping`, or raise --slurm.timeout",
        to_seconds(timing_.timeout)));
    return nullptr;
  }
  const Outcome& outcome = latest_.get();
  log_change(outcome.failure);
  return outcome.totals ? &*outcome.totals : nullptr;
}

Cache::Outcome Cache::attempt() const {
  Outcome outcome;
  try {
    outcome.totals = load_();
  } catch (const std::exception& error) {
    outcome.failure = error.what();
  }
  outcome.ended = Clock::now();
  return outcome;
}

bool Cache::ends_by(Clock::time_point time) const {
  return latest_.wait_until(time) == std::future_status::ready;
}

void Cache::log_change(const std::string& failure) {
  if (failure == logged_failure_) return;
  logged_failure_ = failure;
  if (failure.empty()) {
    log::info("slurmctld answers again");
  } else {
    log::warning(failure);
  }
}

}  // namespace jobsum::exporter
