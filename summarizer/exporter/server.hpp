#pragma once
#include <memory>
#include <string>

#include "jobsum/exporter/snapshot.hpp"

struct MHD_Daemon;

namespace jobsum::exporter {

struct WebOptions {
  std::string address;
  std::string certificate_file;
  std::string key_file;
};

/// What the server's thread answers from.
struct Pages {
  std::string title;
  Collect collect;
};

/// Serves /metrics, and a page at / that links to it, from one thread of its own.
///
/// prometheus-cpp's Exposer is not used: it cannot fail a scrape, and its web server cannot serve TLS as
/// Debian 12 builds it.
class Server {
 public:
  /// Throws Error.
  Server(const WebOptions& options, std::string title, Collect collect);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  Pages pages_;
  std::string certificate_;
  std::string key_;
  std::string url_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_;
};

}  // namespace jobsum::exporter
