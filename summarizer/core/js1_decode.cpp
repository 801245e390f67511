#include <fmt/format.h>
#include <rapidjson/document.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "js1_envelope.hpp"
#include "js1_keys.hpp"
#include "js1_parser.hpp"

namespace jobsum::js1 {
namespace {

using Json = rapidjson::Value;
using JsonWriter = rapidjson::PrettyWriter<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>>;

/// jobstats stores a cgroup's "no limit" as a number from here up.
constexpr double kUnlimited = 0x1p62;

std::string_view text_of(const Json& json) {
  return json.IsString() ? std::string_view(json.GetString(), json.GetStringLength()) : std::string_view();
}

Figure figure_of(const Json& json) {
  if (!json.IsNumber() || json.GetDouble() < 0 || json.GetDouble() >= kUnlimited) return std::nullopt;
  return json.GetDouble();
}

/// Null if there is no such member.
const Json& member(const Json& json, const char* name) {
  static const Json kAbsent;
  if (!json.IsObject()) return kAbsent;
  const auto found = json.FindMember(name);
  return found == json.MemberEnd() ? kAbsent : found->value;
}

template <typename Visit>
void for_each_member(const Json& json, Visit visit) {
  if (!json.IsObject()) return;
  for (const auto& entry : json.GetObject()) visit(std::string(text_of(entry.name)), entry.value);
}

template <typename Visit>
void for_each_item(const Json& json, Visit visit) {
  if (!json.IsArray()) return;
  for (const Json& item : json.GetArray()) visit(item);
}

rapidjson::Document parse(std::string_view token) {
  rapidjson::Document document = parse_document(unwrap(token));
  if (!member(document, "nodes").IsObject()) throw damaged("it has no \"nodes\" object");
  return document;
}

/// Adds to what the nodes already hold, so that the part under "jobsum" overrides the classic part.
void read_nodes(const Json& json, std::map<std::string, Node>& nodes) {
  for_each_member(json, [&](const std::string& name, const Json& fields) {
    Node& node = nodes[name];
    for (const auto& key : kNodeKeys) {
      if (const Figure figure = figure_of(member(fields, key.name))) node.*key.field = figure;
    }
    for (const auto& key : kGpuKeys) {
      for_each_member(member(fields, key.name), [&](const std::string& id, const Json& value) {
        node.gpus[id].*key.field = figure_of(value);
      });
    }
    for_each_member(member(fields, kModelKey),
                    [&](const std::string& id, const Json& value) { node.gpus[id].model = text_of(value); });
  });
}

void read_extension(const Json& json, Summary& summary) {
  summary.from_later_release = figure_of(member(json, "version")) > kVersion;
  if (summary.from_later_release) return;
  summary.coverage = figure_of(member(json, "coverage"));
  read_nodes(member(json, "nodes"), summary.nodes);
  for_each_item(member(json, "missing_nodes"),
                [&](const Json& name) { summary.missing_nodes.emplace_back(text_of(name)); });
  summary.shares_gpus = figure_of(member(json, "shared_gpus")) > 0;
  for (const auto& key : kTimelineKeys) {
    for_each_item(member(member(json, "timeline"), key.name),
                  [&](const Json& value) { (summary.timeline.*key.field).push_back(figure_of(value)); });
  }
  summary.replaced_comment = text_of(member(json, "replaced_comment"));

  const Json& stored_totals = member(json, "totals");
  if (!stored_totals.IsObject()) return;
  const double step = figure_of(member(json, "shrunk")).value_or(0);
  summary.shrinkage = static_cast<Shrinkage>(std::min(step, static_cast<double>(Shrinkage::some_nodes)));
  Totals& totals = summary.exact_totals.emplace();
  for (const auto& key : kTotalsKeys) totals.*key.field = figure_of(member(stored_totals, key.name));
  totals.gpu_model = text_of(member(stored_totals, kModelKey));
}

void write_sorted(const Json& json, JsonWriter& writer) {
  if (!json.IsObject()) {
    json.Accept(writer);
    return;
  }
  std::vector<const Json::Member*> members;
  for (const auto& entry : json.GetObject()) members.push_back(&entry);
  std::ranges::sort(members, {}, [](const Json::Member* entry) { return text_of(entry->name); });
  writer.StartObject();
  for (const Json::Member* entry : members) {
    entry->name.Accept(writer);
    write_sorted(entry->value, writer);
  }
  writer.EndObject();
}

std::string pretty(const Json& json) {
  rapidjson::StringBuffer buffer;
  JsonWriter writer(buffer);
  writer.SetFormatOptions(rapidjson::kFormatSingleLineArray);
  write_sorted(json, writer);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace

Summary decode(std::string_view token) {
  const rapidjson::Document document = parse(token);
  Summary summary;
  read_nodes(member(document, "nodes"), summary.nodes);
  summary.elapsed_seconds = figure_of(member(document, "total_time")).value_or(0);
  const Json& gpus = member(document, "gpus");
  if (gpus.IsInt()) summary.gpus = gpus.GetInt();
  if (gpus.IsTrue()) {  // Early jobstats said only whether there were any.
    for (const auto& [name, node] : summary.nodes) summary.gpus += static_cast<int>(node.gpus.size());
  }
  read_extension(member(document, "jobsum"), summary);
  return summary;
}

std::string to_json(std::string_view token) { return pretty(parse(token)); }

std::string to_jobstats_json(std::string_view token, int gpus, long elapsed_seconds) {
  rapidjson::Document shown(rapidjson::kObjectType);
  auto& allocator = shown.GetAllocator();
  Json nodes(rapidjson::kObjectType);
  if (token != kShort && token != kNone) nodes.CopyFrom(member(parse(token), "nodes"), allocator);
  shown.AddMember("nodes", nodes, allocator);
  shown.AddMember("gpus", gpus, allocator);
  shown.AddMember("total_time", std::int64_t{elapsed_seconds}, allocator);
  return pretty(shown);
}

Comment::Comment(std::string_view text) {
  text = trim(text);
  if (text.empty()) return;
  if (text == kShort || text == kNone) {
    kind = text == kShort ? Kind::short_run : Kind::no_data;
  } else if (!text.starts_with(kPrefix)) {
    kind = Kind::foreign;
  } else {
    try {
      summary = decode(text);
      kind = summary.nodes.empty() ? Kind::no_data : Kind::summary;
    } catch (const Error& error) {
      kind = Kind::damaged;
      problem = error.what();
    }
  }
}

}  // namespace jobsum::js1
