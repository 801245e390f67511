#include <rapidjson/reader.h>

#include <cmath>

#include "jobsum/core/text.hpp"
#include "jobsum/prometheus/replies.hpp"
#include "reply_budget.hpp"

namespace jobsum::prometheus {
namespace {

/// Follows {"status", "warnings": [], "data": [] or {"result": [{"metric": {}, "values": [[time,
/// "value"]]}]}}.
class ReplyHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ReplyHandler> {
 public:
  explicit ReplyHandler(JsonReply& reply) : reply_(reply) {}

  [[nodiscard]] bool succeeded() const { return succeeded_ && has_data_; }

  bool StartObject() { return enter(object_within(places_.back())); }
  bool StartArray() { return enter(array_within(places_.back())); }
  bool EndObject(rapidjson::SizeType /*members*/) { return leave(); }
  bool EndArray(rapidjson::SizeType items) {
    return (places_.back() != Place::sample || items == 2) && leave();
  }

  bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    key_ = {text, length};
    return true;
  }

  bool Null() {
    // Go writes an empty list as null.
    if (at(Place::top, "data") || at(Place::data, "result")) has_data_ = true;
    return Default();
  }

  bool Bool(bool value) {
    if (at(Place::top, "isPartial")) reply_.partial = value;
    return Default();
  }

  bool RawNumber(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    if (places_.back() != Place::sample) return Default();
    const auto seconds = parse_number<double>({text, length});
    if (time_ || !seconds || std::abs(*seconds) > 1e12) return false;
    time_ = Instant(Milliseconds(std::llround(*seconds * 1000)));
    return true;
  }

  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    const std::string_view value(text, length);
    if (places_.back() == Place::sample) return add_sample(value);
    budget_.add_label();
    if (places_.back() == Place::labels) {
      reply_.series.back().labels.push_back({std::string(key_), std::string(value)});
    } else if (places_.back() == Place::strings) {
      reply_.strings.emplace_back(value);
    } else if (places_.back() == Place::warnings) {
      reply_.warnings.emplace_back(value);
    } else if (at(Place::top, "status")) {
      succeeded_ = value == "success";
    } else if (at(Place::top, "error")) {
      reply_.error = value;
    } else if (at(Place::data, "resultType")) {
      return value == "matrix" || value == "vector";
    } else if (places_.back() == Place::data) {
      reply_.fields.emplace(key_, value);
    } else {
      return Default();
    }
    return true;
  }

  /// A value that has no place in the samples must not be skipped there.
  [[nodiscard]] bool Default() const { return places_.back() < Place::result; }

 private:
  enum class Place {
    outside,
    ignored,
    top,
    warnings,
    strings,
    data,
    series,
    result,
    labels,
    samples,
    sample,
    wrong
  };
  static constexpr std::size_t kMaxDepth = 32;

  [[nodiscard]] bool at(Place place, std::string_view key) const {
    return places_.back() == place && key_ == key;
  }

  [[nodiscard]] Place object_within(Place place) const {
    if (place == Place::outside) return Place::top;
    if (at(Place::top, "data")) return Place::data;
    if (place == Place::result) return Place::series;
    if (at(Place::series, "metric")) return Place::labels;
    return Default() ? Place::ignored : Place::wrong;
  }

  [[nodiscard]] Place array_within(Place place) const {
    if (place == Place::samples || at(Place::series, "value")) return Place::sample;
    if (at(Place::series, "values")) return Place::samples;
    if (at(Place::data, "result")) return Place::result;
    if (at(Place::top, "data")) return Place::strings;
    if (at(Place::top, "warnings")) return Place::warnings;
    return Default() ? Place::ignored : Place::wrong;
  }

  bool enter(Place place) {
    if (place == Place::result || place == Place::strings) has_data_ = true;
    if (place == Place::sample) time_.reset();
    if (place == Place::series) {
      budget_.add_label();
      reply_.series.emplace_back();
    }
    places_.push_back(place);
    return place != Place::wrong && places_.size() <= kMaxDepth;
  }

  bool leave() {
    places_.pop_back();
    return true;
  }

  bool add_sample(std::string_view text) {
    const auto value = parse_number<double>(text.substr(text.starts_with('+') ? 1 : 0));
    if (!time_ || !value) return false;
    budget_.add_samples(1);
    reply_.series.back().samples.push_back({*time_, *value});
    return true;
  }

  JsonReply& reply_;
  ReplyBudget budget_;
  std::vector<Place> places_{Place::outside};
  std::string_view key_;
  std::optional<Instant> time_;
  bool succeeded_ = false;
  bool has_data_ = false;
};

}  // namespace

JsonReply parse_json_reply(std::string body) {
  JsonReply reply;
  ReplyHandler handler(reply);
  rapidjson::InsituStringStream stream(body.data());
  // The handler ends the recursion at its own limit on depth.
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  reply.success = !rapidjson::Reader().Parse<kFlags>(stream, handler).IsError() && handler.succeeded();
  return reply;
}

}  // namespace jobsum::prometheus
