// The streamed form of Prometheus's remote read protocol (prompb/remote.proto and types.proto).
#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <snappy.h>

#include <set>

#include "jobsum/prometheus/replies.hpp"
#include "reply_budget.hpp"

namespace jobsum::prometheus {
namespace {

using Crc32c = boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true>;
using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr int kStreamedXorChunks = 1;
constexpr int kMatchEqual = 0;
constexpr int kMatchPattern = 2;
constexpr int kXorEncoding = 1;
constexpr int kEndMarkIndex = 1;

/// protozero only asserts a field's type, so each case names the type with the number.
constexpr std::uint32_t bytes_field(std::uint32_t number) {
  return protozero::tag_and_type(number, pbf_wire_type::length_delimited);
}

Label read_label(pbf_reader message) {
  Label label;
  while (message.next()) {
    if (message.tag_and_type() == bytes_field(1)) {
      label.name = message.get_string();
    } else if (message.tag_and_type() == bytes_field(2)) {
      label.value = message.get_string();
    } else {
      message.skip();
    }
  }
  return label;
}

bool read_chunk(pbf_reader message, Samples& samples) {
  int encoding = 0;
  protozero::data_view data;
  while (message.next()) {
    if (message.tag_and_type() == protozero::tag_and_type(3, pbf_wire_type::varint)) {
      encoding = message.get_enum();
    } else if (message.tag_and_type() == bytes_field(4)) {
      data = message.get_view();
    } else {
      message.skip();
    }
  }
  return encoding == kXorEncoding && decode_xor_chunk({data.data(), data.size()}, samples);
}

bool read_series(pbf_reader message, Series& series, ReplyBudget& budget) {
  budget.add_label();
  while (message.next()) {
    if (message.tag_and_type() == bytes_field(1)) {
      budget.add_label();
      series.labels.push_back(read_label(message.get_message()));
    } else if (message.tag_and_type() == bytes_field(2)) {
      const std::size_t before = series.samples.size();
      if (!read_chunk(message.get_message(), series.samples)) return false;
      budget.add_samples(series.samples.size() - before);
    } else {
      message.skip();
    }
  }
  return true;
}

/// A frame is its length, a CRC and the message. An error's text can follow the last one, in an HTTP 200.
std::optional<std::string_view> take_frame(std::string_view& body) {
  const char* cursor = body.data();
  const std::uint64_t length = protozero::decode_varint(&cursor, body.data() + body.size());
  body.remove_prefix(cursor - body.data());
  if (body.size() < 4 || length > body.size() - 4) return std::nullopt;
  const std::string_view frame = body.substr(4, length);
  Crc32c crc;
  crc.process_bytes(frame.data(), frame.size());
  if (crc.checksum() != boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(body.data())))
    return std::nullopt;
  body.remove_prefix(4 + length);
  return frame;
}

bool read_frame(pbf_reader frame, StreamedReply& reply, ReplyBudget& budget) {
  const std::size_t before = reply.series.size();
  reply.whole = false;
  while (frame.next()) {
    if (frame.tag_and_type() == bytes_field(1)) {
      if (!read_series(frame.get_message(), reply.series.emplace_back(), budget)) return false;
    } else if (frame.tag_and_type() == protozero::tag_and_type(2, pbf_wire_type::varint)) {
      reply.whole = frame.get_int64() == kEndMarkIndex;
    } else {
      frame.skip();
    }
  }
  if (reply.whole) reply.series.resize(before);
  return true;
}

void add_query(protozero::pbf_writer& request, const Query& query) {
  protozero::pbf_writer message(request, 1);
  message.add_int64(1, (query.window.after + 1ms).time_since_epoch().count());
  message.add_int64(2, query.window.until.time_since_epoch().count());
  for (const Matcher& each : query.selector) {
    protozero::pbf_writer matcher(message, 3);
    // The server turns an equality with one of its external labels into "has no such label".
    const bool equality = each.pattern.empty() || (each.label == kMetricLabel && each.is_literal());
    matcher.add_enum(1, equality ? kMatchEqual : kMatchPattern);
    matcher.add_string(2, each.label);
    matcher.add_string(3, each.pattern);
  }
}

}  // namespace

std::optional<Query> end_mark_from(const Selector& selector, std::span<const Series> found) {
  if (found.empty() || found.back().samples.empty()) return std::nullopt;
  const Series& series = found.back();
  Query mark{{}, {series.samples.back().time - 1ms, series.samples.back().time}};
  // Its other labels may be the server's external ones, which no matcher finds.
  std::set<std::string> own{std::string(kInstanceLabel)};
  for (const Matcher& matcher : selector) own.insert(matcher.label);
  for (const Label& label : series.labels) {
    if (own.contains(label.name)) mark.selector.push_back({label.name, any_of({&label.value, 1})});
  }
  return mark;
}

std::string remote_read_request(const Query& query, const std::optional<Query>& end_mark) {
  std::string message;
  protozero::pbf_writer request(message);
  add_query(request, query);
  if (end_mark) add_query(request, *end_mark);
  request.add_enum(2, kStreamedXorChunks);
  std::string packed;
  snappy::Compress(message.data(), message.size(), &packed);
  return packed;
}

std::optional<StreamedReply> parse_remote_read_reply(std::string_view body) try {
  StreamedReply reply;
  ReplyBudget budget;
  while (!body.empty()) {
    const auto frame = take_frame(body);
    if (!frame || !read_frame({frame->data(), frame->size()}, reply, budget)) return std::nullopt;
  }
  return reply;
} catch (const protozero::exception&) {
  return std::nullopt;
}

}  // namespace jobsum::prometheus
