#include "http.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <thread>

#include "libcurl.hpp"

namespace jobsum::prometheus {
namespace {

using HeaderList = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

constexpr Milliseconds kFirstPause = 250ms;
constexpr Milliseconds kConnectTimeout = 10s;
constexpr Milliseconds kTimeWithoutRetries = 1min;

CURL* new_handle() {
  static const CURLcode kStarted = libcurl().global_init(CURL_GLOBAL_DEFAULT);
  CURL* handle = kStarted == CURLE_OK ? libcurl().easy_init() : nullptr;
  if (handle == nullptr) throw Error("libcurl failed to start");
  return handle;
}

std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* target) noexcept try {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + count > kMaxReplyBytes) return 0;
  body.append(bytes, count);
  return count;
} catch (const std::bad_alloc&) {
  return 0;
}

HeaderList to_list(const std::vector<std::string>& headers) {
  HeaderList list(nullptr, libcurl().slist_free_all);
  for (const std::string& header : headers) {
    curl_slist* head = libcurl().slist_append(list.get(), header.c_str());
    if (head == nullptr) throw std::bad_alloc();
    if (!list) list.reset(head);
  }
  return list;
}

bool may_pass(long status) { return status == 429 || (status >= 500 && status != 501); }

Hint hint_for(CURLcode code, bool connected, bool by_proxy) {
  if (code == CURLE_OPERATION_TIMEDOUT && connected)
    return {"check the server's load, or raise prometheus.timeout"};
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return {
          "set prometheus.ca_file to the CA that signed its certificate, and use the name on the "
          "certificate"};
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_BAD_FUNCTION_ARGUMENT:  // Later releases say this of a key that they cannot read.
      return {"check prometheus.cert_file and prometheus.key_file, which must have no passphrase"};
    default:
      return {by_proxy ? "check that it runs, prometheus.url and prometheus.proxy"
                       : "check that it runs, and prometheus.url"};
  }
}

}  // namespace

std::string url_encode(std::string_view text) {
  if (text.empty()) return {};
  const std::unique_ptr<char, void (*)(void*)> encoded(
      libcurl().easy_escape(nullptr, text.data(), static_cast<int>(text.size())), libcurl().free);
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

HttpClient::HttpClient(const ServerSettings& settings)
    : settings_(settings), curl_(new_handle(), libcurl().easy_cleanup) {
  CURL* curl = curl_.get();
  libcurl().easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  libcurl().easy_setopt(curl, CURLOPT_USERAGENT, "jobsum");
  libcurl().easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  libcurl().easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(kConnectTimeout.count()));
  // An empty proxy also turns off $http_proxy, which on a login node leads out of the cluster.
  libcurl().easy_setopt(curl, CURLOPT_PROXY, settings.proxy.c_str());
  libcurl().easy_setopt(curl, CURLOPT_NOPROXY, "");
  if (!settings.ca_file.empty()) {
    libcurl().easy_setopt(curl, CURLOPT_CAINFO, settings.ca_file.c_str());
    // Or the system's CAs would count too. From libcurl 8.21, no path at all means the default one.
    libcurl().easy_setopt(curl, CURLOPT_CAPATH, "/dev/null");
  }
  if (!settings.cert_file.empty()) libcurl().easy_setopt(curl, CURLOPT_SSLCERT, settings.cert_file.c_str());
  if (!settings.key_file.empty()) libcurl().easy_setopt(curl, CURLOPT_SSLKEY, settings.key_file.c_str());
  libcurl().easy_setopt(curl, CURLOPT_KEYPASSWD, "");  // Or OpenSSL would ask on the terminal, without end.
}

/// Secrets are read for each request, so that a rotated one takes effect at once.
std::vector<std::string> HttpClient::authorize() try {
  std::vector<std::string> headers;
  for (const auto& [name, value] : settings_.headers) headers.push_back(fmt::format("{}: {}", name, value));
  for (const auto& [name, file] : settings_.header_files)
    headers.push_back(fmt::format("{}: {}", name, read_secret(file)));
  if (!settings_.bearer_token_file.empty()) {
    headers.push_back("Authorization: Bearer " + read_secret(settings_.bearer_token_file));
  }
  if (!settings_.username.empty())
    libcurl().easy_setopt(curl_.get(), CURLOPT_USERNAME, settings_.username.c_str());
  if (!settings_.password_file.empty()) {
    libcurl().easy_setopt(curl_.get(), CURLOPT_PASSWORD, read_secret(settings_.password_file).c_str());
  }
  return headers;
} catch (const Error& error) {
  throw Outage(error.what());
}

Response HttpClient::send(const Request& request) {
  std::vector<std::string> headers = authorize();
  headers.insert(headers.end(), request.headers.begin(), request.headers.end());
  headers.emplace_back("Expect:");
  const HeaderList list = to_list(headers);
  CURL* curl = curl_.get();
  libcurl().easy_setopt(curl, CURLOPT_HTTPHEADER, list.get());
  libcurl().easy_setopt(curl, CURLOPT_URL, (settings_.url + request.path).c_str());
  libcurl().easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
  libcurl().easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  if (request.body.empty()) libcurl().easy_setopt(curl, CURLOPT_HTTPGET, 1L);

  const auto deadline = std::chrono::steady_clock::now() + std::min(settings_.timeout, request.time_limit);
  const auto time_left = [&] {
    return std::chrono::ceil<Milliseconds>(deadline - std::chrono::steady_clock::now());
  };
  Milliseconds pause = kFirstPause;
  for (int attempt = 1;; ++attempt, pause *= 2) {
    Response response = perform(std::max(time_left(), 1ms));
    curl_off_t asked_seconds = 0;
    libcurl().easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked_seconds);
    pause = std::max<Milliseconds>(pause, Seconds(std::clamp<curl_off_t>(asked_seconds, 0, 86'400)));
    if (!may_pass(response.status)) return response;
    if (response.status != 429 && std::chrono::steady_clock::now() < retries_from_) return response;
    if (attempt == request.attempts || pause >= time_left()) {
      if (attempt > 1) retries_from_ = std::chrono::steady_clock::now() + kTimeWithoutRetries;
      return response;
    }
    std::this_thread::sleep_for(pause);
  }
}

Response HttpClient::perform(Milliseconds time_left) {
  Response response;
  std::array<char, CURL_ERROR_SIZE> detail{};
  CURL* curl = curl_.get();
  libcurl().easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(time_left.count()));
  libcurl().easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  libcurl().easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = libcurl().easy_perform(curl);
  libcurl().easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (code == CURLE_WRITE_ERROR) {
    throw TooLarge(fmt::format("a reply from Prometheus is over the limit of {} MiB", kMaxReplyBytes >> 20U));
  }
  if (code != CURLE_OK) throw failure(code, detail.data());
  const char* type = nullptr;
  libcurl().easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  libcurl().easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
  if (type != nullptr) response.content_type = type;
  return response;
}

Unanswered HttpClient::failure(CURLcode code, std::string detail) const {
  // libcurl's own words for a wrong URL or proxy can quote the password in it.
  const bool quotes_proxy =
      !settings_.proxy.empty() && detail.find(settings_.proxy.substr(0, 8)) != std::string::npos;
  if (detail.empty() || code == CURLE_URL_MALFORMAT || quotes_proxy) detail = libcurl().easy_strerror(code);
  long sent_bytes = 0;
  libcurl().easy_getinfo(curl_.get(), CURLINFO_REQUEST_SIZE, &sent_bytes);
  return {fmt::format("no answer from Prometheus at {}: {}", without_password(settings_.url), detail),
          hint_for(code, sent_bytes > 0, !settings_.proxy.empty())};
}

}  // namespace jobsum::prometheus
