#include "presence.hpp"

#include <algorithm>
#include <set>

#include "jobsum/prometheus/selectors.hpp"

namespace jobsum::prometheus {
namespace {

/// By then, samples are taken to have reached the server.
constexpr auto kSettled = 1h;
constexpr auto kMemory = 5min;
constexpr auto kMoment = 1s;
constexpr int kEmptyRepliesBeforeDoubt = 2;

/// Nothing if the server will not say, as behind a proxy that passes only queries, or cannot for those days.
template <typename Ask>
std::optional<std::set<std::string>> from_index(Api& api, Ask ask) {
  try {
    const std::vector<std::string> names = ask();
    return std::set(names.begin(), names.end());
  } catch (const Refused&) {
    return std::nullopt;
  } catch (const Unanswered&) {
    if (!api.answers(any_target())) throw;
    return std::nullopt;
  } catch (const TooLarge&) {
    return std::nullopt;
  }
}

}  // namespace

void Presence::look_at(const Window& window) {
  const bool current = asked_at_ > window.until + kSettled || current_time() < asked_at_ + kMemory;
  if (!current || days_.joined(window) != days_) ask_index(window);
}

bool Presence::look_again(const Window& window) {
  if (asked_at_ > window.until + kSettled || current_time() < asked_at_ + kMoment) return false;
  ask_index(window);
  return true;
}

void Presence::ask_index(const Window& window) {
  const Window days{std::chrono::floor<std::chrono::days>(window.after),
                    std::chrono::ceil<std::chrono::days>(window.until)};
  if (settings_.detect_dialects) {
    const auto metrics = from_index(api_, [&] { return api_.label_values(kMetricLabel, {}, days); });
    const auto labels = from_index(api_, [&] { return api_.label_names(days); });
    const auto has_metric = [&](const std::string& name) { return !metrics || metrics->contains(name); };
    for (std::size_t i = 0; i < notes_.size(); ++i) {
      const Dialect& dialect = settings_.dialects[i];
      const bool tied_to_jobs =
          dialect.owner ? has_metric(dialect.owner->metric) : !labels || labels->contains(dialect.job_label);
      notes_[i].present = tied_to_jobs && std::ranges::any_of(key_metrics(dialect), has_metric);
      notes_[i].confirmed = false;
    }
  }
  days_ = days;
  asked_at_ = current_time();
}

bool Presence::has(std::size_t dialect) {
  Note& note = notes_.at(dialect);
  if (settings_.detect_dialects && note.present && !note.confirmed &&
      note.empty_replies >= kEmptyRepliesBeforeDoubt) {
    const Dialect& doubted = settings_.dialects[dialect];
    const Selector any_job = dialect_selector(doubted, key_metrics(doubted), ".+");
    const auto metrics = from_index(api_, [&] { return api_.label_values(kMetricLabel, any_job, days_); });
    note.present = !metrics || !metrics->empty();
    note.confirmed = true;
  }
  return note.present;
}

void Presence::note_result(std::size_t dialect, bool found) {
  int& empty_replies = notes_.at(dialect).empty_replies;
  empty_replies = found ? 0 : std::min(empty_replies + 1, kEmptyRepliesBeforeDoubt);
}

}  // namespace jobsum::prometheus
