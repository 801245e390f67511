#include "support/frames.hpp"

#include <boost/crc.hpp>
#include <protozero/pbf_writer.hpp>

#include "support/mock_server.hpp"

namespace jobsum::test {

std::string frame_of(const std::vector<prometheus::Label>& labels, long first, long samples, long query) {
  std::string message;
  {
    protozero::pbf_writer response(message);
    if (query > 0) response.add_int64(2, query);
    protozero::pbf_writer series(response, 1);
    for (const prometheus::Label& each : labels) {
      protozero::pbf_writer label(series, 1);
      label.add_string(1, each.name);
      label.add_string(2, each.value);
    }
    for (long done = 0, count = 0; (count = std::min(samples - done, 60'000L)) > 0; done += count) {
      // The count, the first time and value, the step, and then two bits a sample for "as before".
      std::string data{static_cast<char>(count / 256), static_cast<char>(count % 256)};
      protozero::add_varint_to_buffer(&data, protozero::encode_zigzag64(first + done));
      data += std::string(8, '\0') + '\1' + std::string(count / 4 + 1, '\0');
      protozero::pbf_writer chunk(series, 2);
      chunk.add_enum(3, 1);
      chunk.add_bytes(4, data);
    }
  }
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(message.data(), message.size());
  std::string frame;
  protozero::add_varint_to_buffer(&frame, message.size());
  for (const unsigned shift : {24U, 16U, 8U, 0U}) frame += static_cast<char>(crc.checksum() >> shift);
  return frame + message;
}

std::string streamed(const std::string& frames) {
  return MockServer::reply(
      200, frames, "Content-Type: application/x-streamed-protobuf; proto=prometheus.ChunkedReadResponse\r\n");
}

}  // namespace jobsum::test
