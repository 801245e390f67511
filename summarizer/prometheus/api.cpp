#include "jobsum/prometheus/api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "http.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/log/log.hpp"

namespace jobsum::prometheus {
namespace {

/// Thanos and VictoriaMetrics would otherwise answer in part, from downsampled data, or from a cache that
/// hides the newest samples. Other servers ignore these.
constexpr std::string_view kWholeAndRaw =
    "partial_response=false&max_source_resolution=0s&deny_partial_response=1&nocache=1";
constexpr std::size_t kQuotedBytes = 300;
constexpr auto kProbeTime = 10s;
/// Remote read that fails is tried again after this pause, or so as to waste one part in so many of the time.
constexpr auto kStreamPause = 1min;
constexpr int kStreamShare = 100;

std::string unix_time(Instant time) { return fmt::format("{:.3f}", to_seconds(time.time_since_epoch())); }

std::string index_parameters(const Window& window) {
  return fmt::format("start={}&end={}&{}", unix_time(window.after), unix_time(window.until), kWholeAndRaw);
}

std::string range_of(const Selector& selector, const Window& window) {
  return fmt::format("{}[{}ms]", to_promql(selector), window.length().count());
}

Request instant_query(const std::string& expression, std::optional<Instant> time) {
  const std::string at = time ? "&time=" + unix_time(*time) : "";
  return {"/api/v1/query", fmt::format("query={}{}&{}", url_encode(expression), at, kWholeAndRaw), {}};
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Servers use the same statuses for faults that a smaller request would not cure, so the words decide.
bool names_a_limit(long status, std::string_view said) {
  static constexpr std::array<std::string_view, 6> kWords{
      "too many samples", "too long", "limit", "err-mimir-max-", "-search.max", "cannot select more"};
  if (status == 413 || status == 414) return true;
  return (status == 400 || status == 422 || status == 500) &&
         std::ranges::any_of(kWords, [&](std::string_view word) { return contains(said, word); });
}

Hint hint_for(long status) {
  if (status == 401 || status == 403) return {"check the credentials and headers under [prometheus]"};
  // Prometheus sends 422 when it cannot read its storage, and 499 when it cancels a query.
  if (status == 422 || status == 429 || status >= 499) return {"check the server's load and its log"};
  if (status >= 300 && status < 400)
    return {"jobsum follows no redirect, so set prometheus.url to where it leads"};
  return {"check that prometheus.url, with its prefix, is where /api/v1/query is served"};
}

void tidy_samples(Samples& samples, const Window& window) {
  std::erase_if(samples, [&](const Sample& sample) {
    return !window.contains(sample.time) || !std::isfinite(sample.value);
  });
  if (std::ranges::adjacent_find(samples, std::ranges::greater_equal(), &Sample::time) == samples.end())
    return;
  std::ranges::stable_sort(samples, {}, &Sample::time);
  samples.erase(std::unique(samples.begin(), samples.end(),
                            [](const Sample& a, const Sample& b) { return a.time == b.time; }),
                samples.end());
}

/// Servers and transports differ in order, edges and staleness markers, and may send one series in parts.
std::vector<Series> tidy(std::vector<Series> parts, const Window& window) {
  for (Series& part : parts) std::ranges::sort(part.labels);
  if (!std::ranges::is_sorted(parts, {}, &Series::labels))
    std::ranges::stable_sort(parts, {}, &Series::labels);
  std::vector<Series> whole;
  whole.reserve(parts.size());
  for (Series& part : parts) {
    if (whole.empty() || whole.back().labels != part.labels) {
      whole.push_back(std::move(part));
    } else {
      whole.back().samples.insert(whole.back().samples.end(), part.samples.begin(), part.samples.end());
    }
  }
  for (Series& series : whole) tidy_samples(series.samples, window);
  std::erase_if(whole, [](const Series& series) { return series.samples.empty(); });
  return whole;
}

}  // namespace

Api::Api(ServerSettings settings)
    : settings_(std::move(settings)), http_(std::make_unique<HttpClient>(settings_)) {
  if (!settings_.remote_read) avoid_remote_read();
}

Api::~Api() = default;

void Api::avoid_remote_read() {
  next_stream_ = Instant::max();
  streams_ = false;
}

std::vector<Series> Api::samples(const Selector& selector, const Window& window) {
  if (window.length() <= 0ms) return {};

  if (log::debug_enabled())
    log::debug(fmt::format("asking for {} at {}", range_of(selector, window), unix_time(window.until)));
  const auto came = [&](bool streamed, std::vector<Series> series) {
    if (!series.empty() && std::exchange(last_was_streamed_, streamed) == !streamed) ++transport_changes_;
    return series;
  };
  if (const Instant began = current_time(); began >= next_stream_) {
    if (auto series = streamed_samples({selector, window}))
      return came(true, tidy(std::move(*series), window));
    if (!streams_)
      next_stream_ = began + std::max<Milliseconds>(kStreamPause, kStreamShare * (current_time() - began));
  }
  // Whatever went wrong with remote read, JSON either works or says what it was.
  return came(false, queried_samples(selector, window));
}

std::vector<Series> Api::queried_samples(const Selector& selector, const Window& window) {
  return tidy(ask(instant_query(range_of(selector, window), window.until)).series, window);
}

std::optional<std::vector<Series>> Api::streamed_samples(const Query& query) {
  // The first reply, and one whose end mark has expired, give the mark for a second try.
  for (int tries = 0; tries < 2; ++tries) {
    auto reply = stream(query);
    streams_ = reply && (reply->whole || reply->series.empty());
    if (!reply) {
      end_mark_.reset();  // It may be what the server failed on.
      break;
    }
    if (auto mark = end_mark_from(query.selector, reply->series)) end_mark_ = std::move(mark);
    if (reply->whole) return std::move(reply->series);
    if (reply->series.empty()) break;
  }
  return std::nullopt;
}

std::optional<StreamedReply> Api::stream(const Query& query) try {
  const Response response = http_->send({"/api/v1/read",
                                         remote_read_request(query, end_mark_),
                                         {"Content-Type: application/x-protobuf", "Content-Encoding: snappy",
                                          "X-Prometheus-Remote-Read-Version: 0.1.0"},
                                         1});
  if (response.status != 200 || !response.content_type.starts_with("application/x-streamed-protobuf"))
    return std::nullopt;
  return parse_remote_read_reply(response.body);
} catch (const Unanswered&) {
  if (!answers(query.selector)) throw;
  return std::nullopt;
}

bool Api::answers(Selector selector) try {
  selector.push_back({std::string(kInstanceLabel), "jobsum-probe"});
  Request request = instant_query(to_promql(selector) + "[1m]", std::nullopt);
  request.attempts = 1;
  request.time_limit = kProbeTime;
  std::ignore = ask(request);
  return true;
} catch (const Error&) {
  return false;
}

std::vector<Series> Api::evaluate(const std::string& expression, std::optional<Instant> time) {
  log::debug("query " + expression);
  return ask(instant_query(expression, time)).series;
}

std::map<std::string, std::string> Api::status(const std::string& page) {
  return parse_json_reply(http_->send({"/api/v1/status/" + page, {}, {}}).body).fields;
}

std::vector<std::string> Api::label_names(const Window& window) {
  return ask({"/api/v1/labels?" + index_parameters(window), {}, {}}).strings;
}

std::vector<std::string> Api::label_values(std::string_view label, const Selector& selector,
                                           const Window& window) {
  std::string path = fmt::format("/api/v1/label/{}/values?{}", url_encode(label), index_parameters(window));
  log::debug(fmt::format("query for the values of {} in {}", label, to_promql(selector)));
  if (!selector.empty()) path += "&match%5B%5D=" + url_encode(to_promql(selector));
  return ask({path, {}, {}}).strings;
}

JsonReply Api::ask(const Request& request) {
  Response response = http_->send(request);
  const std::string opening = response.body.substr(0, 4 * kQuotedBytes);
  JsonReply reply = parse_json_reply(std::move(response.body));
  if (response.status != 200 || !reply.success)
    fail(response.status, reply.error.empty() ? opening : reply.error);
  std::erase_if(reply.warnings, [&](const std::string& warning) {
    return std::ranges::any_of(settings_.harmless_warnings,
                               [&](const std::string& part) { return contains(warning, part); });
  });
  const std::string server = without_password(settings_.url);
  if (reply.partial) {
    throw Unanswered(fmt::format("Prometheus at {} answered only in part", server),
                     Hint{"check that all its storage nodes are up"});
  }
  if (!reply.warnings.empty()) {
    throw Unanswered(
        fmt::format("Prometheus at {} warned \"{}\", so its answer may be partial", server,
                    excerpt(reply.warnings.front(), kQuotedBytes)),
        Hint{"if that warning never means missing samples, add it to prometheus.harmless_warnings"});
  }
  return reply;
}

void Api::fail(long status, const std::string& said) const {
  const std::string cause = fmt::format(
      "Prometheus at {} answered HTTP {}{}: \"{}\"", without_password(settings_.url), status,
      status == 200 ? " with something other than a whole reply" : "", excerpt(said, kQuotedBytes));
  if (names_a_limit(status, said)) throw TooLarge(cause, Hint{"raise that limit on the server"});
  if (status == 429) throw Outage(cause, hint_for(status));  // More and smaller requests would make it worse.
  if (status >= 400 && status < 500) throw Refused(cause, hint_for(status));
  throw Unanswered(cause, hint_for(status));
}

}  // namespace jobsum::prometheus
