#include "js1_envelope.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "jobsum/core/base64.hpp"
#include "jobsum/core/gzip.hpp"
#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"

namespace jobsum::js1 {
namespace {

using Bytes = std::vector<unsigned char>;

/// Added to the window's bits, it selects the gzip wrapper.
constexpr int kGzip = 16;
constexpr std::size_t kMaxGzipBytes = (kMaxBytes - kPrefix.size()) / 4 * 3;

std::string gunzip(const Bytes& packed) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kGzip) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  stream.next_in = packed.data();
  stream.avail_in = static_cast<uInt>(packed.size());
  std::string text;
  std::array<char, 4096> piece{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<unsigned char*>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) throw damaged("it is cut short");
    if (status != Z_OK && status != Z_STREAM_END) {
      throw damaged(fmt::format("gzip says \"{}\"", stream.msg != nullptr ? stream.msg : zError(status)));
    }
    text.append(piece.data(), piece.size() - stream.avail_out);
    if (text.size() > kMaxDocumentBytes) {
      throw damaged(fmt::format("it unpacks to more than the limit of {} MiB", kMaxDocumentBytes >> 20U));
    }
  }
  if (stream.avail_in != 0) throw damaged("other data follows it");
  return text;
}

Bytes from_base64(std::string_view text) {
  if (text.empty() || text.size() % 4 != 0)
    throw damaged("its length is not that of base64, so it may be cut short");
  Bytes bytes(text.size() / 4 * 3);
  const int size = EVP_DecodeBlock(bytes.data(), reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  if (size < 3) throw damaged("it is not base64");
  // EVP_DecodeBlock counts padding as data.
  bytes.resize(size - std::count(text.end() - 2, text.end(), '='));
  return bytes;
}

}  // namespace

Error damaged(const std::string& how) {
  return {"the summary is damaged: " + how,
          Hint{"check that it was copied whole; `jobsum backfill --force --jobs ID` stores it afresh"}};
}

std::optional<std::string> wrap(std::string_view json) {
  const auto packed =
      json.size() <= kMaxDocumentBytes ? gzip(json, Packing::tight, kMaxGzipBytes) : std::nullopt;
  if (!packed) return std::nullopt;
  return std::string(kPrefix) + to_base64(*packed);
}

std::string unwrap(std::string_view token) {
  if (!token.starts_with(kPrefix)) {
    throw Error(fmt::format("\"{}\" is not a summary", excerpt(token)), Hint{"a summary starts with JS1:"});
  }
  if (token.size() > kMaxDocumentBytes) throw damaged("it is far longer than any comment");
  return gunzip(from_base64(token.substr(kPrefix.size())));
}

}  // namespace jobsum::js1
