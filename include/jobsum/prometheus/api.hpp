#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jobsum/config/settings.hpp"
#include "jobsum/prometheus/replies.hpp"

namespace jobsum::prometheus {

class HttpClient;
struct Request;

/// The server is there, but will not answer this kind of request.
class Refused : public Unanswered {
 public:
  using Unanswered::Unanswered;
};

/// A server with Prometheus's HTTP API. Every answer is whole: otherwise a call throws TooLarge or Outage.
class Api {
 public:
  explicit Api(ServerSettings settings);
  ~Api();

  /// The raw samples within the window, without NaN and infinities. Series and their labels are sorted.
  [[nodiscard]] std::vector<Series> samples(const Selector& selector, const Window& window);
  /// The same without the server's external labels, which remote read adds to series that lack them.
  [[nodiscard]] std::vector<Series> queried_samples(const Selector& selector, const Window& window);
  void avoid_remote_read();
  /// Servers answer these two from their index, so they may name more than the window holds.
  [[nodiscard]] std::vector<std::string> label_names(const Window& window);
  [[nodiscard]] std::vector<std::string> label_values(std::string_view label, const Selector& selector,
                                                      const Window& window);

  /// The result of a PromQL expression at that time or, without one, at the server's present.
  [[nodiscard]] std::vector<Series> evaluate(const std::string& expression, std::optional<Instant> time);
  /// The texts on a page such as "buildinfo"; none if the server has no such page.
  [[nodiscard]] std::map<std::string, std::string> status(const std::string& page);
  /// Whether it at once answers a query of that kind, about the present, that matches nothing. If so, a
  /// failure was the fault of what was asked for, and no outage.
  [[nodiscard]] bool answers(Selector selector);
  /// How often samples have come by the other transport than those before, and so perhaps with other labels.
  [[nodiscard]] int transport_changes() const { return transport_changes_; }
  [[nodiscard]] Milliseconds timeout() const { return settings_.timeout; }
  /// Known once samples have been asked for.
  [[nodiscard]] bool has_remote_read() const { return streams_; }

 private:
  [[nodiscard]] std::optional<std::vector<Series>> streamed_samples(const Query& query);
  [[nodiscard]] std::optional<StreamedReply> stream(const Query& query);

  [[nodiscard]] JsonReply ask(const Request& request);
  [[noreturn]] void fail(long status, const std::string& said) const;

  ServerSettings settings_;
  std::unique_ptr<HttpClient> http_;
  /// Until then it asks for JSON.
  Instant next_stream_;
  bool streams_ = false;
  std::optional<Query> end_mark_;
  std::optional<bool> last_was_streamed_;
  int transport_changes_ = 0;
};

}  // namespace jobsum::prometheus
