#include "jobsum/prometheus/source.hpp"

#include "fetcher.hpp"
#include "presence.hpp"
#include "scrapes.hpp"

namespace jobsum::prometheus {

Source::Source(const Settings& settings, Site& site)
    : settings_(settings.series),
      site_(site),
      api_(settings.server),
      presence_(std::make_unique<Presence>(api_, settings_)),
      intervals_(settings_.dialects.size(), settings_.scrape_interval) {}

Source::~Source() = default;

void Source::read(std::span<const Run* const> runs, SampleSink& sink) {
  if (runs.empty()) return;
  std::vector<Subject> subjects;
  Window window = runs.front()->window();
  for (const Run* run : runs) {
    subjects.push_back({subjects.size(), run, NodeNames(run->nodes, site_)});
    window = window.joined(run->window());
  }
  const auto wanting = [&](DeviceKind kind) {
    std::vector<Subject*> some;
    for (Subject& subject : subjects) {
      if (sink.wants(subject.index, kind)) some.push_back(&subject);
    }
    return some;
  };

  std::vector<bool> asked(settings_.dialects.size());
  const auto ask_present_dialects = [&] {
    for (std::size_t rank = 0; rank < asked.size(); ++rank) {
      std::vector<Subject*> some = wanting(settings_.dialects[rank].kind);
      if (asked[rank] || some.empty() || !presence_->has(rank)) continue;
      asked[rank] = true;
      Fetcher fetcher({api_, site_, sink, settings_, rank, intervals_[rank]});
      presence_->note_result(rank, fetcher.fetch(std::move(some)));
    }
  };
  presence_->look_at(window);
  ask_present_dialects();
  // An exporter may have come up since the last look.
  const bool satisfied = wanting(DeviceKind::cgroup).empty() && wanting(DeviceKind::gpu).empty();
  if (!satisfied && presence_->look_again(window)) ask_present_dialects();
}

std::map<std::string, Instant> Source::ingested_until(std::span<const std::string> hosts,
                                                      const Window& window) {
  return latest_scrapes(api_, hosts, window);
}

}  // namespace jobsum::prometheus
