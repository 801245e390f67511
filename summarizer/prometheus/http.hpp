#pragma once
#include <curl/curl.h>

#include <memory>
#include <string>
#include <vector>

#include "jobsum/config/settings.hpp"
#include "jobsum/prometheus/series.hpp"

namespace jobsum::prometheus {

struct Request {
  /// Below the server's URL, with its query string.
  std::string path;
  /// With a body it is a POST.
  std::string body;
  std::vector<std::string> headers;
  int attempts = 4;
  /// If it is shorter than the configured timeout.
  Milliseconds time_limit = Milliseconds::max();
};

struct Response {
  long status = 0;
  std::string content_type;
  std::string body;
};

[[nodiscard]] std::string url_encode(std::string_view text);

/// Keeps its connection alive. It follows no redirect, so credentials reach only the configured host.
class HttpClient {
 public:
  /// The settings must outlive it.
  explicit HttpClient(const ServerSettings& settings);

  /// Tries again after 429 and most 5xx, all within the timeout. Throws Unanswered if no whole reply came,
  /// and TooLarge past kMaxReplyBytes.
  [[nodiscard]] Response send(const Request& request);

 private:
  [[nodiscard]] std::vector<std::string> authorize();
  [[nodiscard]] Response perform(Milliseconds time_left);
  [[nodiscard]] Unanswered failure(CURLcode code, std::string detail) const;

  const ServerSettings& settings_;
  std::unique_ptr<CURL, void (*)(CURL*)> curl_;
  /// Once a request has failed at every attempt, no 5xx is tried again until then.
  std::chrono::steady_clock::time_point retries_from_;
};

}  // namespace jobsum::prometheus
