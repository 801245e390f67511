#pragma once
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobsum/prometheus/series.hpp"

// The two forms in which a server sends samples. Both readers throw TooLarge past the limits on a reply.
namespace jobsum::prometheus {

struct JsonReply {
  /// The body was whole, well-formed, and had the status "success" and its data.
  bool success = false;
  bool partial = false;
  std::string error;
  std::vector<std::string> warnings;
  /// The data of a query for a range vector.
  std::vector<Series> series;
  /// The data of a query for names or values.
  std::vector<std::string> strings;
  /// The texts in the data of a status page.
  std::map<std::string, std::string> fields;
};

[[nodiscard]] JsonReply parse_json_reply(std::string body);

struct Query {
  Selector selector;
  Window window;
};

struct StreamedReply {
  std::vector<Series> series;
  /// It ended with an answer to the end mark.
  bool whole = false;
};

/// A query for one sample of what the selector found. Nothing if it found none.
[[nodiscard]] std::optional<Query> end_mark_from(const Selector& selector, std::span<const Series> found);
/// The snappy-compressed protobuf that asks for streamed chunks.
///
/// A stream does not say where it ends, and a proxy such as nginx passes it on as whole when the server fails
/// between two frames. But queries are answered in order, so a second that is sure to match marks the end.
[[nodiscard]] std::string remote_read_request(const Query& query, const std::optional<Query>& end_mark);
/// Nothing if a frame is damaged or cut short, or a chunk is not in the XOR encoding.
[[nodiscard]] std::optional<StreamedReply> parse_remote_read_reply(std::string_view body);
/// Appends the chunk's samples. False if it is damaged.
[[nodiscard]] bool decode_xor_chunk(std::string_view chunk, Samples& samples);

}  // namespace jobsum::prometheus
