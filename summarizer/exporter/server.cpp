#include "server.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <microhttpd.h>

#include <utility>

#include "jobsum/core/file.hpp"
#include "jobsum/core/gzip.hpp"
#include "jobsum/log/log.hpp"
#include "listener.hpp"

namespace jobsum::exporter {
namespace {

struct Reply {
  unsigned status = MHD_HTTP_OK;
  std::string body;
  const char* content_type = "text/plain; charset=utf-8";
};

Reply reply_to(const Pages& pages, std::string_view method, std::string_view path) {
  if (method != "GET" && method != "HEAD") return {MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.\n"};
  if (path == "/") {
    return {MHD_HTTP_OK,
            fmt::format("<!DOCTYPE html><title>{0}</title><h1>{0}</h1><a href=\"metrics\">Metrics</a>\n",
                        pages.title),
            "text/html; charset=utf-8"};
  }
  if (path != "/metrics") return {MHD_HTTP_NOT_FOUND, "The metrics are at /metrics.\n"};
  try {
    Snapshot snapshot;
    pages.collect(snapshot);
    return {MHD_HTTP_OK, snapshot.text(), "text/plain; version=0.0.4; charset=utf-8"};
  } catch (const std::exception& error) {
    log::error(error.what());
    return {MHD_HTTP_INTERNAL_SERVER_ERROR, fmt::format("{}\n", error.what())};
  }
}

MHD_Result send_reply(MHD_Connection* connection, Reply reply) {
  const char* accepted = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Accept-Encoding");
  std::optional<std::string> packed;
  if (accepted != nullptr && std::string_view(accepted).find("gzip") != std::string_view::npos)
    packed = gzip(reply.body, Packing::fast, reply.body.size());
  std::string& body = packed ? *packed : reply.body;
  const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> response(
      MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY), MHD_destroy_response);
  if (!response) return MHD_NO;
  MHD_add_response_header(response.get(), "Content-Type", reply.content_type);
  if (packed) MHD_add_response_header(response.get(), "Content-Encoding", "gzip");
  return MHD_queue_response(connection, reply.status, response.get());
}

MHD_Result on_request(void* pages, MHD_Connection* connection, const char* path, const char* method,
                      const char* /*version*/, const char* /*upload*/, std::size_t* upload_bytes,
                      void** seen) {
  // The first call comes before the request has ended. A reply to it would close the connection.
  if (std::exchange(*seen, pages) == nullptr || std::exchange(*upload_bytes, 0) != 0) return MHD_YES;
  try {
    return send_reply(connection, reply_to(*static_cast<const Pages*>(pages), method, path));
  } catch (const std::exception&) {
    return MHD_NO;
  }
}

}  // namespace

Server::Server(const WebOptions& options, std::string title, Collect collect)
    : pages_{std::move(title), std::move(collect)}, daemon_(nullptr, MHD_stop_daemon) {
  const bool tls = !options.certificate_file.empty();
  if (tls) {
    if (MHD_is_feature_supported(MHD_FEATURE_TLS) != MHD_YES)
      throw Error("this libmicrohttpd was built without TLS", Hint{"install one that has it"});
    certificate_ = read_small_file(options.certificate_file, Hint{"check --web.tls-cert-file"});
    key_ = read_small_file(options.key_file, Hint{"check --web.tls-key-file"});
  }
  const Listener listener = listen_on(options.address);
  url_ = fmt::format("{}://{}", tls ? "https" : "http", listener.address);

  // Idle connections cost no thread, and one host cannot take them all.
  std::vector<MHD_OptionItem> settings{
      {MHD_OPTION_LISTEN_SOCKET, fcntl(listener.socket.get(), F_DUPFD_CLOEXEC, 0), nullptr},
      {MHD_OPTION_CONNECTION_LIMIT, 512, nullptr},
      {MHD_OPTION_PER_IP_CONNECTION_LIMIT, 128, nullptr},
      {MHD_OPTION_CONNECTION_TIMEOUT, 150, nullptr}};
#if MHD_VERSION >= 0x01000000  // From here on the default follows the system's crypto policy.
  const MHD_OPTION priorities = MHD_OPTION_HTTPS_PRIORITIES_APPEND;
  std::string versions = "-VERS-TLS1.0:-VERS-TLS1.1";
#else
  const MHD_OPTION priorities = MHD_OPTION_HTTPS_PRIORITIES;
  std::string versions = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
#endif
  if (tls) {
    settings.insert(settings.end(), {{MHD_OPTION_HTTPS_MEM_CERT, 0, certificate_.data()},
                                     {MHD_OPTION_HTTPS_MEM_KEY, 0, key_.data()},
                                     {priorities, 0, versions.data()}});
  }
  settings.push_back({MHD_OPTION_END, 0, nullptr});
  const unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | (tls ? MHD_USE_TLS : MHD_NO_FLAG);
  daemon_.reset(MHD_start_daemon(flags, 0, nullptr, nullptr, on_request, &pages_, MHD_OPTION_ARRAY,
                                 settings.data(), MHD_OPTION_END));
  if (!daemon_ && tls) {
    throw Error(fmt::format("cannot serve TLS with {} and {}", options.certificate_file, options.key_file),
                Hint{"they must be a PEM certificate and its key, without a passphrase"});
  }
  if (!daemon_) throw Error("cannot start the web server: " + errno_text());
}

}  // namespace jobsum::exporter
