#pragma once
#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "jobsum/core/descriptor.hpp"

namespace jobsum::test {

/// A web server on loopback, for the faults that a real one will not show on demand.
class MockServer {
 public:
  /// Sends bytes, and returns false once the client has gone or the server is stopping.
  using Send = std::function<bool(std::string_view)>;
  /// Gets the request's head and body. The connection closes when it returns. Without one, the server resets
  /// each connection at its first bytes.
  using Handler = std::function<void(const std::string&, const Send&)>;

  explicit MockServer(Handler handler);
  MockServer(int status, const std::string& body, const std::string& headers = "")
      : MockServer([=](const std::string&, const Send& send) { send(reply(status, body, headers)); }) {}
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;
  ~MockServer();

  [[nodiscard]] static std::string reply(int status, const std::string& body,
                                         const std::string& headers = "");
  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  [[nodiscard]] std::vector<std::string> requests() const;

 private:
  void serve();

  Handler handler_;
  Descriptor listener_;
  int port_ = 0;
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

}  // namespace jobsum::test
