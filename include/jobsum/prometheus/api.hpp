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
class Refused : public Outage {
 public:
  using Outage::Outage;
};

/// A server with Prometheus's HTTP API. Every answer is whole: otherwise a call throws TooLarge or Outage.
class Api {
 public:
  explicit Api(ServerSettings settings);
  ~Api();

  /// The raw samples within the window, without NaN and infinities. Series and their labels are sorted.
  [[nodiscard]] std::vector<Series> samples(const Selector& selector, const Window& window);
  /// Servers answer these two from their index, so they may name more than the window holds.
  [[nodiscard]] std::vector<std::string> label_names(const Window& window);
  [[nodiscard]] std::vector<std::string> label_values(std::string_view label, const Selector& selector,
                                                      const Window& window);

 private:
  enum class RemoteRead { untried, works, absent };

  [[nodiscard]] std::optional<std::vector<Series>> streamed_samples(const Selector& selector,
                                                                    const Window& window);
  [[nodiscard]] std::vector<Series> json_samples(const Selector& selector, const Window& window);
  [[nodiscard]] JsonReply ask(const Request& request);
  [[noreturn]] void fail(long status, const std::string& said) const;

  ServerSettings settings_;
  std::unique_ptr<HttpClient> http_;
  RemoteRead remote_read_;
};

}  // namespace jobsum::prometheus
