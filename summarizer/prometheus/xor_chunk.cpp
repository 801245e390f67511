// Prometheus's chunk of floats (tsdb/docs/format/chunks.md): a count, then for each sample the change in the
// step between times and the XOR with the previous value, both in as few bits as they need.

#include <array>
#include <bit>

#include "jobsum/prometheus/replies.hpp"

namespace jobsum::prometheus {
namespace {

class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  /// Past the end it reads zeros, and overran() says so.
  std::uint64_t read(unsigned count) {
    if (count > 32) {
      const std::uint64_t high = read(count - 32);
      return high << 32U | read(32);
    }
    for (; held_ < count; held_ += 8, ++next_) {
      bits_ = bits_ << 8U | (next_ < bytes_.size() ? static_cast<unsigned char>(bytes_[next_]) : 0U);
    }
    held_ -= count;
    return bits_ >> held_ & ((1ULL << count) - 1);
  }

  std::uint64_t read_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = read(8);
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  [[nodiscard]] bool overran() const { return next_ > bytes_.size(); }

 private:
  std::string_view bytes_;
  std::size_t next_ = 0;
  std::uint64_t bits_ = 0;
  unsigned held_ = 0;
};

/// In two's complement, so that a damaged chunk wraps around instead of overflowing.
std::uint64_t read_step_change(BitReader& bits) {
  static constexpr std::array<unsigned, 5> kWidths{0, 14, 17, 20, 64};
  std::size_t ones = 0;
  while (ones < 4 && bits.read(1) == 1) ++ones;
  if (ones == 0) return 0;
  const unsigned width = kWidths.at(ones);
  const std::uint64_t change = bits.read(width);
  return width < 64 && change > 1ULL << (width - 1) ? change - (1ULL << width) : change;
}

struct ValueReader {
  std::uint64_t value = 0;
  unsigned leading = 0;
  unsigned width = 64;

  bool advance(BitReader& bits) {
    if (bits.read(1) == 0) return true;
    if (bits.read(1) == 1) {
      leading = static_cast<unsigned>(bits.read(5));
      width = (static_cast<unsigned>(bits.read(6)) + 63) % 64 + 1;  // 0 stands for 64.
      if (leading + width > 64) return false;
    }
    value ^= bits.read(width) << (64 - leading - width);
    return true;
  }
};

}  // namespace

bool decode_xor_chunk(std::string_view chunk, Samples& samples) {
  BitReader bits(chunk);
  const std::uint64_t count = bits.read(16);
  std::uint64_t time = 0;
  std::uint64_t step = 0;
  ValueReader values;
  for (std::uint64_t i = 0; i < count && !bits.overran(); ++i) {
    if (i == 0) {
      const std::uint64_t zigzag = bits.read_varint();
      time = zigzag >> 1U ^ (0 - (zigzag & 1U));
      values.value = bits.read(64);
    } else {
      step += i == 1 ? bits.read_varint() : read_step_change(bits);
      time += step;
      if (!values.advance(bits)) return false;
    }
    samples.push_back(
        {Instant(Milliseconds(static_cast<std::int64_t>(time))), std::bit_cast<double>(values.value)});
  }
  return !bits.overran();
}

}  // namespace jobsum::prometheus
