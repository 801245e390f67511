#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <array>

#include "jobsum/core/text.hpp"
#include "jobsum/doctor/doctor.hpp"

namespace jobsum::doctor {
namespace {

std::string_view name_of(Status status) {
  static constexpr std::array<std::string_view, 4> kNames{"ok", "skipped", "warning", "failed"};
  return kNames.at(static_cast<std::size_t>(status));
}

}  // namespace

bool any_failed(std::span<const Check> checks) {
  return std::ranges::count(checks, Status::failed, &Check::status) > 0;
}

std::string to_text(std::span<const Check> checks) {
  std::string text;
  for (const Check& check : checks) {
    text += fmt::format("{:<8}{:<16}{}\n", check.status == Status::failed ? "FAILED" : name_of(check.status),
                        check.name, printable(check.seen));
    if (!check.fix.empty()) text += fmt::format("{:<8}fix: {}\n", "", printable(check.fix));
    for (const std::string& line : check.lines) text += fmt::format("{:<13}{}\n", "", printable(line));
  }
  return text;
}

std::string to_json(std::span<const Check> checks) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer json(buffer);
  const auto member = [&](const char* key, std::string_view text) {
    json.Key(key);
    json.String(printable(text).c_str());
  };
  json.StartObject();
  json.Key("ok");
  json.Bool(!any_failed(checks));
  json.Key("checks");
  json.StartArray();
  for (const Check& check : checks) {
    json.StartObject();
    member("name", check.name);
    member("status", name_of(check.status));
    member("seen", check.seen);
    member("fix", check.fix);
    json.Key("lines");
    json.StartArray();
    for (const std::string& line : check.lines) json.String(printable(line).c_str());
    json.EndArray();
    json.EndObject();
  }
  json.EndArray();
  json.EndObject();
  return std::string(buffer.GetString()) + '\n';
}

}  // namespace jobsum::doctor
