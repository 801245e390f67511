#include "js1_parser.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>

#include "jobsum/core/text.hpp"
#include "js1_envelope.hpp"

namespace jobsum::js1 {
namespace {

/// Fills a document as RapidJSON would, but stops at a depth, and reads the numbers itself: RapidJSON 1.1 is
/// either inexact or, at full precision, undefined on such as 0e124.
class Filler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Filler> {
 public:
  static constexpr int kMaxDepth = 32;

  explicit Filler(rapidjson::Document& document) : document_(document) {}

  [[nodiscard]] bool too_deep() const { return depth_ > kMaxDepth; }

  bool Null() { return document_.Null(); }
  bool Bool(bool value) { return document_.Bool(value); }
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    return document_.String(text, length, true);
  }
  bool RawNumber(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    if (const auto whole = parse_number<std::uint64_t>({text, length})) return document_.Uint64(*whole);
    if (const auto negative = parse_number<std::int64_t>({text, length})) return document_.Int64(*negative);
    const auto number = parse_number<double>({text, length});
    return number && document_.Double(*number);
  }
  bool StartObject() { return ++depth_ <= kMaxDepth && document_.StartObject(); }
  bool StartArray() { return ++depth_ <= kMaxDepth && document_.StartArray(); }
  bool EndObject(rapidjson::SizeType members) {
    --depth_;
    return document_.EndObject(members);
  }
  bool EndArray(rapidjson::SizeType items) {
    --depth_;
    return document_.EndArray(items);
  }

 private:
  rapidjson::Document& document_;
  int depth_ = 0;
};

}  // namespace

rapidjson::Document parse_document(std::string json) {
  const auto fill = [&](rapidjson::Document& document) {
    Filler filler(document);
    rapidjson::InsituStringStream stream(json.data());
    constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                                rapidjson::kParseValidateEncodingFlag;
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, filler);
    if (filler.too_deep())
      throw damaged(fmt::format("it nests deeper than the limit of {}", Filler::kMaxDepth));
    if (result.IsError())
      throw damaged(fmt::format("its JSON is wrong at byte {} ({})", result.Offset(),
                                rapidjson::GetParseError_En(result.Code())));
    return true;
  };
  json.append(3, '\0');  // To check the encoding, RapidJSON takes a whole character even past the end.
  rapidjson::Document document;
  document.Populate(fill);
  return document;
}

}  // namespace jobsum::js1
