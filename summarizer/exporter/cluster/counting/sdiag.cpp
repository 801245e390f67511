#include "sdiag.hpp"

#include <array>

namespace jobsum::exporter {
namespace {

using slurm::Statistics;

constexpr double kMicrosecondsPerSecond = 1e6;

/// A figure that only grows between resets. It makes a counter for rate(), and a gauge as sdiag has it.
struct Cumulative {
  std::uint64_t Statistics::*field;
  std::string_view counter;
  std::string_view gauge;
  std::string_view help;
  double per_unit = 1;
  bool survives_midnight = false;
};

constexpr Cumulative kMainCycles{&Statistics::schedule_cycle_counter, "slurm_sdiag_schedule_cycles_total",
                                 "slurm_sdiag_schedule_cycles_since_reset", "Cycles of the main scheduler."};
constexpr Cumulative kMainTime{&Statistics::schedule_cycle_sum, "slurm_sdiag_schedule_cycle_seconds_total",
                               "slurm_sdiag_schedule_cycle_since_reset_seconds",
                               "Time in cycles of the main scheduler.", kMicrosecondsPerSecond};
constexpr Cumulative kBackfillCycles{&Statistics::bf_cycle_counter, "slurm_sdiag_bf_cycles_total",
                                     "slurm_sdiag_bf_cycles_since_reset",
                                     "Cycles of the backfill scheduler."};
constexpr Cumulative kBackfillTime{&Statistics::bf_cycle_sum, "slurm_sdiag_bf_cycle_seconds_total",
                                   "slurm_sdiag_bf_cycle_since_reset_seconds",
                                   "Time in cycles of the backfill scheduler.", kMicrosecondsPerSecond};
constexpr std::array kCumulatives{
    kMainCycles,
    kMainTime,
    kBackfillCycles,
    kBackfillTime,
    Cumulative{&Statistics::jobs_submitted, "slurm_sdiag_jobs_submitted_total",
               "slurm_sdiag_jobs_submitted_since_reset", "Jobs submitted."},
    Cumulative{&Statistics::jobs_started, "slurm_sdiag_jobs_started_total",
               "slurm_sdiag_jobs_started_since_reset", "Jobs started."},
    Cumulative{&Statistics::jobs_completed, "slurm_sdiag_jobs_completed_total",
               "slurm_sdiag_jobs_completed_since_reset", "Jobs completed."},
    Cumulative{&Statistics::jobs_canceled, "slurm_sdiag_jobs_canceled_total",
               "slurm_sdiag_jobs_canceled_since_reset", "Jobs canceled."},
    Cumulative{&Statistics::jobs_failed, "slurm_sdiag_jobs_failed_total",
               "slurm_sdiag_jobs_failed_since_reset",
               "Jobs that failed through a fault of Slurm's or a node's."},
    Cumulative{&Statistics::bf_backfilled_jobs, "slurm_sdiag_bf_backfilled_jobs_total",
               "slurm_sdiag_bf_backfilled_jobs_since_reset", "Jobs started by the backfill scheduler.", 1,
               true},
};

struct Level {
  std::uint64_t Statistics::*field;
  Metric metric;
  double per_unit = 1;
};

constexpr std::array kLevels{
    Level{&Statistics::server_thread_count, {"slurm_sdiag_server_threads", "Threads serving RPCs."}},
    Level{&Statistics::agent_queue_size, {"slurm_sdiag_agent_queue_size", "Outgoing RPCs that wait."}},
    Level{&Statistics::agent_count, {"slurm_sdiag_agents", "Agents sending RPCs."}},
    Level{&Statistics::agent_thread_count, {"slurm_sdiag_agent_threads", "Threads of those agents."}},
    Level{&Statistics::dbd_agent_queue_size,
          {"slurm_sdiag_dbd_agent_queue_size", "Messages that wait for slurmdbd."}},
    Level{&Statistics::schedule_queue_len,
          {"slurm_sdiag_schedule_queue_length", "Jobs before the main scheduler in its last cycle."}},
    Level{&Statistics::bf_queue_len,
          {"slurm_sdiag_bf_queue_length", "Jobs before the backfill scheduler in its last cycle."}},
    Level{&Statistics::jobs_pending,
          {"slurm_sdiag_jobs_pending", "Pending jobs, as last counted by slurmctld."}},
    Level{&Statistics::jobs_running,
          {"slurm_sdiag_jobs_running", "Running jobs, as last counted by slurmctld."}},
    Level{&Statistics::schedule_cycle_max,
          {"slurm_sdiag_schedule_cycle_max_seconds", "Longest main cycle since the reset."},
          kMicrosecondsPerSecond},
    Level{&Statistics::bf_cycle_max,
          {"slurm_sdiag_bf_cycle_max_seconds", "Longest backfill cycle since the reset."},
          kMicrosecondsPerSecond},
};

/// slurmctld resets its statistics in its first free second after midnight UTC.
bool is_daily_reset(Time reset) { return reset - std::chrono::floor<std::chrono::days>(reset) < 1min; }

std::optional<double> quotient(double sum, double count) {
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

void Odometer::read(std::uint64_t value, Since since) {
  constexpr std::uint64_t kWrap = 1ULL << 32U;
  const bool fell = value < last_;
  // The time of the last reset is in whole seconds, so a second reset can go unannounced.
  if (since == Since::nothing && fell && last_ >= kWrap / 2 && last_ < kWrap) {
    wrapped_ += kWrap;
    total_ += value + kWrap - last_;
  } else if (since == Since::reset || fell) {
    wrapped_ = 0;
    total_ += value;
  } else if (since == Since::nothing) {
    total_ += value - last_;
  }
  last_ = value;
}

void Sdiag::count(Totals& totals, const Statistics& now) {
  using Since = Odometer::Since;
  // slurmctld notes its start as a reset only after it has begun to count.
  const bool start_noted = last_reset_ == Time();
  const Since for_all = last_reset_ ? Since::nothing : Since::first_reading;
  const bool was_reset = last_reset_ && *last_reset_ != now.last_reset && !start_noted;
  const Since for_daily = was_reset ? Since::reset : for_all;
  const Since for_lasting = was_reset && !is_daily_reset(now.last_reset) ? Since::reset : for_all;
  last_reset_ = now.last_reset;

  for (const Level& level : kLevels)
    totals.add({}, {{level.metric, static_cast<double>(now.*level.field) / level.per_unit}});
  for (const Cumulative& figure : kCumulatives) {
    Odometer& odometer = odometers_[figure.counter];
    odometer.read(now.*figure.field, figure.survives_midnight ? for_lasting : for_daily);
    totals.add({},
               {{{figure.counter, figure.help, Metric::Type::counter}, odometer.total() / figure.per_unit},
                {{figure.gauge, figure.help}, odometer.since_reset() / figure.per_unit}});
  }
  const auto so_far = [&](const Cumulative& figure) {
    return odometers_[figure.counter].since_reset() / figure.per_unit;
  };
  totals.add({}, {{{"slurm_sdiag_schedule_cycle_mean_seconds", "Mean main cycle since the reset."},
                   quotient(so_far(kMainTime), so_far(kMainCycles))},
                  {{"slurm_sdiag_bf_cycle_mean_seconds", "Mean backfill cycle since the reset."},
                   quotient(so_far(kBackfillTime), so_far(kBackfillCycles))}});
  if (now.last_reset != Time()) {
    totals.add({},
               {{{"slurm_sdiag_schedule_cycles_per_minute", "Mean pace of main cycles since the reset."},
                 quotient(so_far(kMainCycles), to_seconds(now.taken - now.last_reset) / 60)},
                {{"slurm_sdiag_last_reset_timestamp_seconds", "When slurmctld last reset its statistics."},
                 to_seconds(now.last_reset.time_since_epoch())}});
  }
  count_rpcs(totals, now, for_lasting);
}

void Sdiag::count_rpcs(Totals& totals, const Statistics& now, Odometer::Since since) {
  // A reset empties slurmctld's table, and a type that is not in it stands at zero.
  std::map<std::string, Statistics::Rpc> readings;
  for (const auto& known : rpcs_) readings[known.first] = {};
  for (const Statistics::Rpc& rpc : now.rpcs) readings[rpc.type] = rpc;
  for (const auto& [type, reading] : readings) {
    RpcOdometers& rpc = rpcs_[type];
    rpc.calls.read(reading.count, since);
    rpc.microseconds.read(reading.microseconds, since);
    constexpr Metric kCalls{"slurm_sdiag_rpcs_total", "RPCs that slurmctld served.", Metric::Type::counter};
    constexpr Metric kTime{"slurm_sdiag_rpc_seconds_total", "Time that it took over them.",
                           Metric::Type::counter};
    totals.add({{"type", type}},
               {{kCalls, rpc.calls.total()}, {kTime, rpc.microseconds.total() / kMicrosecondsPerSecond}});
  }
}

}  // namespace jobsum::exporter
