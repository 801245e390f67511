#include "support/mock_server.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

namespace jobsum::test {
namespace {

std::string read_request(int connection) {
  std::string request;
  std::array<char, 4096> bytes{};
  for (ssize_t count = 0; (count = recv(connection, bytes.data(), bytes.size(), 0)) > 0;) {
    request.append(bytes.data(), count);
    const std::size_t head_end = request.find("\r\n\r\n");
    if (head_end == std::string::npos) continue;
    const std::size_t length = request.find("Content-Length: ");
    if (length > head_end || request.size() >= head_end + 4 + std::stoul(request.substr(length + 16))) break;
  }
  return request;
}

}  // namespace

MockServer::MockServer(Handler handler)
    : handler_(std::move(handler)),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket") {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 16) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread(&MockServer::serve, this);
}

MockServer::~MockServer() {
  stopping_ = true;
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

std::string MockServer::reply(int status, const std::string& body, const std::string& headers) {
  return fmt::format("HTTP/1.1 {} Mock\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}", status,
                     body.size(), headers, body);
}

std::vector<std::string> MockServer::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void MockServer::serve() {
  for (int accepted = 0; (accepted = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const Descriptor connection(accepted, "accept");
    if (!handler_) {
      // A thread that slept would wake only after the rest of the message.
      for (char byte = 0; recv(accepted, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;) {
      }
      continue;
    }
    const std::string request = read_request(accepted);
    {
      const std::lock_guard lock(mutex_);
      requests_.push_back(request);
    }
    handler_(request, [&](std::string_view bytes) {
      return !stopping_ && send(accepted, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
    });
  }
}

}  // namespace jobsum::test
