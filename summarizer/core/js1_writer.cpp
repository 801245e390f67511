#include "js1_writer.hpp"

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>

#include "jobsum/core/error.hpp"
#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "js1_keys.hpp"

namespace jobsum::js1 {
namespace {

using Nodes = std::map<std::string, Node>;

Gpu classic_view(const Gpu& gpu) {
  Gpu shown;
  shown.total_memory_bytes = gpu.total_memory_bytes;
  shown.used_memory_bytes = std::min(gpu.used_memory_bytes, gpu.total_memory_bytes);
  shown.utilization_percent = gpu.utilization_percent;
  return shown;
}

/// What other readers get: nothing incomplete, and nothing above 100%.
Nodes classic_view(const Summary& summary) {
  const bool any_complete =
      std::ranges::any_of(summary.nodes, [](const auto& entry) { return entry.second.complete(); });
  Nodes nodes;
  for (const auto& [name, node] : summary.nodes) {
    if (any_complete && !node.complete()) continue;
    Node shown;
    if (any_complete) {
      shown.cpus = node.cpus;
      shown.total_memory_bytes = node.total_memory_bytes;
      shown.used_memory_bytes = std::min(node.used_memory_bytes, node.total_memory_bytes);
      shown.cpu_seconds = std::min(*node.cpu_seconds, std::floor(*node.cpus * summary.elapsed_seconds));
    }
    for (const auto& [id, gpu] : node.gpus) {
      if (gpu.complete()) shown.gpus.emplace_hint(shown.gpus.end(), id, classic_view(gpu));
    }
    if (any_complete || !shown.gpus.empty()) nodes.emplace_hint(nodes.end(), name, std::move(shown));
  }
  return nodes;
}

template <typename Owner, std::size_t Size>
void forget_shown(Owner& rest, const Owner& shown, const std::array<Key<Owner>, Size>& keys) {
  for (const auto& key : keys) {
    if (rest.*key.field == shown.*key.field) (rest.*key.field).reset();
  }
}

/// All that the classic view leaves out or changes.
Nodes remainder(Nodes nodes, const Nodes& classic) {
  for (const auto& [name, shown] : classic) {
    Node& rest = nodes.at(name);
    forget_shown(rest, shown, kNodeKeys);
    for (const auto& [id, gpu] : shown.gpus) forget_shown(rest.gpus.at(id), gpu, kGpuKeys);
    std::erase_if(rest.gpus, [](const auto& entry) { return entry.second == Gpu{}; });
    if (rest == Node{}) nodes.erase(name);
  }
  return nodes;
}

class DocumentWriter {
 public:
  std::string write(const Summary& summary) {
    const Nodes classic = classic_view(summary);
    json_.StartObject();
    nodes(classic);
    member("total_time", summary.elapsed_seconds);
    member("gpus", summary.gpus);
    object("jobsum", [&] { extension(summary, remainder(summary.nodes, classic)); });
    json_.EndObject();
    return {buffer_.GetString(), buffer_.GetSize()};
  }

 private:
  void extension(const Summary& summary, const Nodes& rest) {
    member("version", kVersion);
    member("coverage", summary.coverage);
    if (!rest.empty()) nodes(rest);
    list("missing_nodes", summary.missing_nodes);
    if (summary.shares_gpus) member("shared_gpus", 1);
    if (summary.timeline != Timeline{}) {
      object("timeline", [&] {
        for (const auto& key : kTimelineKeys) list(key.name, summary.timeline.*key.field);
      });
    }
    member("replaced_comment", summary.replaced_comment);
    if (!summary.exact_totals) return;
    member("shrunk", static_cast<int>(summary.shrinkage));
    object("totals", [&] {
      for (const auto& key : kTotalsKeys) member(key.name, *summary.exact_totals.*key.field);
      member(kModelKey, summary.exact_totals->gpu_model);
    });
  }

  void nodes(const Nodes& all) {
    object("nodes", [&] {
      for (const auto& entry : all) object(entry.first, [&] { node(entry.second); });
    });
  }

  void node(const Node& node) {
    for (const auto& key : kNodeKeys) member(key.name, node.*key.field);
    for (const auto& key : kGpuKeys) gpu_map(key.name, node, key.field);
    gpu_map(kModelKey, node, &Gpu::model);
  }

  template <typename Value>
  void gpu_map(const char* name, const Node& node, Value Gpu::*field) {
    if (std::ranges::all_of(node.gpus, [&](const auto& entry) { return entry.second.*field == Value{}; }))
      return;
    object(name, [&] {
      for (const auto& entry : node.gpus) member(entry.first, entry.second.*field);
    });
  }

  template <typename WriteMembers>
  void object(std::string_view name, WriteMembers write_members) {
    text(name);
    json_.StartObject();
    write_members();
    json_.EndObject();
  }

  template <typename Value>
  void list(std::string_view name, const std::vector<Value>& values) {
    if (values.empty()) return;
    text(name);
    json_.StartArray();
    for (const Value& each : values) value(each);
    json_.EndArray();
  }

  void member(std::string_view name, Figure figure) {
    if (!figure) return;
    text(name);
    value(figure);
  }

  void member(std::string_view name, const std::string& words) {
    if (words.empty()) return;
    text(name);
    text(words);
  }

  void value(const std::string& words) { text(words); }

  void value(Figure figure) {
    if (!figure) {
      json_.Null();
      return;
    }
    // fmt finds the shortest digits and writes whole numbers without ".0"; RapidJSON does neither.
    const std::string digits = fmt::format("{}", *figure);
    json_.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
  }

  void text(std::string_view words) {
    // The check of the encoding reads a whole character even where the text ends inside one.
    const std::string padded = std::string(words) + std::string(3, '\0');
    if (!json_.String(padded.data(), static_cast<rapidjson::SizeType>(words.size()))) {
      throw Error(fmt::format("\"{}\" is not UTF-8, so a summary cannot hold it", excerpt(words)));
    }
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::UTF8<>, rapidjson::CrtAllocator,
                    rapidjson::kWriteValidateEncodingFlag>
      json_{buffer_};
};

}  // namespace

bool can_encode(const Summary& summary) {
  return std::ranges::any_of(summary.nodes, [](const auto& entry) {
    return entry.second.complete() || entry.second.has_complete_gpu();
  });
}

std::string write_document(const Summary& summary) { return DocumentWriter().write(summary); }

}  // namespace jobsum::js1
