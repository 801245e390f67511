#include "jobsum/core/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <memory>

namespace jobsum {

std::optional<std::string> gzip(std::string_view text, Packing packing, std::size_t max_bytes) {
  constexpr int kWithGzipWrapper = 16;
  z_stream stream{};
  // Clearing zlib's full-sized tables would take longer than compressing a usual summary.
  const int bits = std::clamp(static_cast<int>(std::bit_width(text.size())) + 1, 10, MAX_WBITS);
  const int level = packing == Packing::fast ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
  if (deflateInit2(&stream, level, Z_DEFLATED, bits + kWithGzipWrapper, bits - 7, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
  std::string packed(std::min<std::size_t>(deflateBound(&stream, text.size()), max_bytes), '\0');
  stream.next_in = reinterpret_cast<const unsigned char*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<unsigned char*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) return std::nullopt;
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace jobsum
