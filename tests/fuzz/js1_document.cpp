// The input is tried as a comment, and as the document inside one, which gzip's checksum would keep a fuzzer
// from.
#include <cstdlib>

#include "core/js1_envelope.hpp"
#include "jobsum/core/js1.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace jobsum;
  const std::string_view text(bytes, size);
  for (const std::string& token : {std::string(text), js1::wrap(text).value_or("")}) {
    const js1::Comment comment(token);
    if (comment.kind != js1::Comment::Kind::summary) continue;
    std::ignore = comment.summary.totals();
    try {
      std::ignore = js1::to_json(token);
      if (js1::Comment(js1::encode(comment.summary)).kind != js1::Comment::Kind::summary) std::abort();
    } catch (const Error&) {
      // A clear refusal is a right answer.
    }
  }
  return 0;
}
