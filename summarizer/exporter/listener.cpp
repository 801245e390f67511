#include "listener.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <memory>

#include "jobsum/core/text.hpp"

namespace jobsum::exporter {
namespace {

bool has_ipv6() {
  const int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
  return probe >= 0 && close(probe) == 0;
}

std::string bound_address(int socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getsockname(socket, address, &size);
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return storage.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                       : fmt::format("{}:{}", host.data(), port.data());
}

}  // namespace

Listener listen_on(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const std::string port = colon == std::string::npos ? "" : address.substr(colon + 1);
  if (!parse_number<std::uint16_t>(port)) {
    throw UsageError(fmt::format("--web.listen-address \"{}\" does not end in a port", excerpt(address)),
                     Hint{"write it as :PORT, HOST:PORT or [IPV6]:PORT"});
  }
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) host = has_ipv6() ? "::" : "0.0.0.0";

  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int status = getaddrinfo(host.c_str(), port.c_str(), &wanted, &found); status != 0) {
    throw Error(fmt::format("cannot listen on {}: {}", address, gai_strerror(status)),
                Hint{"give --web.listen-address an address of this host"});
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  // Of a name's addresses Go takes IPv4, so that is where the scrapers look.
  const addrinfo* chosen = found;
  for (const addrinfo* other = found; other != nullptr && chosen->ai_family != AF_INET;
       other = other->ai_next) {
    if (other->ai_family == AF_INET) chosen = other;
  }

  Descriptor listener(socket(chosen->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                      "make a socket");
  const int yes = 1;
  const int no = 0;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (chosen->ai_family == AF_INET6) setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
  if (bind(listener.get(), chosen->ai_addr, chosen->ai_addrlen) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    throw Error(fmt::format("cannot listen on {}: {}", address, errno_text()),
                Hint{"stop the exporter that has the port, or change --web.listen-address"});
  }
  std::string bound = bound_address(listener.get());
  return {std::move(listener), std::move(bound)};
}

}  // namespace jobsum::exporter
