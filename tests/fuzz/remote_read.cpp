// The input is tried as a chunk, as a reply, and as a frame with the right checksum.
#include <boost/crc.hpp>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "jobsum/prometheus/replies.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace jobsum;
  const std::string text(bytes, size);
  Samples samples;
  std::ignore = prometheus::decode_xor_chunk(text, samples);
  std::ignore = prometheus::parse_remote_read_reply(text);

  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes, size);
  std::string frame;
  protozero::add_varint_to_buffer(&frame, size);
  for (const unsigned shift : {24, 16, 8, 0}) frame += static_cast<char>(crc.checksum() >> shift);
  std::ignore = prometheus::parse_remote_read_reply(frame + text);
  return 0;
}
