#pragma once
#include <string>
#include <string_view>

#include "jobsum/core/summary.hpp"

/// The stored form of a summary: "JS1:" + base64(gzip(JSON)), or a marker. See docs/format.md.
namespace jobsum::js1 {

inline constexpr std::string_view kPrefix = "JS1:";
inline constexpr std::string_view kShort = "JS1:Short";
inline constexpr std::string_view kNone = "JS1:None";
/// AdminComment is a TEXT column. slurmdbd cuts longer values short and still reports success.
inline constexpr std::size_t kMaxBytes = 65'535;

/// Other readers crash on a document that lists no node, so such a summary cannot be stored.
[[nodiscard]] bool can_encode(const Summary& summary);
/// Shrinks the summary until it fits kMaxBytes. Throws Error if nothing makes it fit.
[[nodiscard]] std::string encode(const Summary& summary);
/// Throws Error if the token is damaged or a marker; a partial summary is never returned.
[[nodiscard]] Summary decode(std::string_view token);

/// The token's whole document, sorted and indented.
[[nodiscard]] std::string to_json(std::string_view token);
/// What `jobstats -j` prints: the token's nodes, which a marker has none of, with these two figures.
[[nodiscard]] std::string to_jobstats_json(std::string_view token, int gpus, long elapsed_seconds);

/// What an AdminComment holds.
struct Comment {
  enum class Kind { empty, short_run, no_data, summary, damaged, foreign };

  explicit Comment(std::string_view text);

  /// A damaged summary may be another tool's too.
  [[nodiscard]] bool is_foreign() const { return kind == Kind::foreign || kind == Kind::damaged; }

  Kind kind = Kind::empty;
  Summary summary;
  /// Why it is damaged.
  std::string problem;
};

}  // namespace jobsum::js1
