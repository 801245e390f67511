#include "support/tokens.hpp"

#include <openssl/evp.h>
#include <zlib.h>

#include <set>
#include <vector>

#include "jobsum/core/js1.hpp"

namespace jobsum::test {
namespace {

using Json = rapidjson::Value;

void need(bool condition, const std::string& rule) {
  if (!condition) throw std::runtime_error(rule);
}

double number(const Json& object, const char* key) {
  need(object.HasMember(key) && object[key].IsNumber() && object[key].GetDouble() >= 0,
       std::string("a number in ") + key);
  return object[key].GetDouble();
}

void check_gpus(const Json& node) {
  for (const char* key : {"gpu_total_memory", "gpu_used_memory", "gpu_utilization"}) {
    need(node.HasMember(key) && node[key].IsObject() && !node[key].ObjectEmpty(),
         "all three GPU maps, or none");
    need(node[key].MemberCount() == node["gpu_total_memory"].MemberCount(), "the same GPUs in each map");
  }
  for (const auto& gpu : node["gpu_total_memory"].GetObject()) {
    const char* id = gpu.name.GetString();
    const double total = number(node["gpu_total_memory"], id);
    need(total > 0 && number(node["gpu_used_memory"], id) <= total, "GPU memory within a total above 0");
    need(number(node["gpu_utilization"], id) <= 100, "utilization up to 100");
  }
}

/// Returns whether it has the CPU keys.
bool check_node(const Json& node, double elapsed) {
  const bool has_gpus = node.HasMember("gpu_total_memory");
  const bool has_cpus = node.HasMember("cpus");
  need(node.MemberCount() == (has_gpus ? 3U : 0U) + (has_cpus ? 4U : 0U) && !node.ObjectEmpty(),
       "only whole groups of keys");
  if (has_gpus) check_gpus(node);
  if (has_cpus) {
    need(number(node, "cpus") > 0 && number(node, "total_memory") > 0, "capacities above 0");
    need(number(node, "used_memory") <= number(node, "total_memory"), "memory up to 100%");
    need(number(node, "total_time") <= number(node, "cpus") * elapsed, "CPU time up to 100%");
  }
  return has_cpus;
}

}  // namespace

rapidjson::Document parse_json(std::string_view text) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseFullPrecisionFlag>(text.data(), text.size());
  need(!document.HasParseError(), "not JSON: " + std::string(text));
  return document;
}

std::string token_of(std::string_view json) {
  std::vector<unsigned char> plain(json.begin(), json.end());
  z_stream stream{};
  deflateInit2(&stream, 9, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::vector<unsigned char> packed(deflateBound(&stream, plain.size()));
  stream.next_in = plain.data();
  stream.avail_in = plain.size();
  stream.next_out = packed.data();
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  std::vector<unsigned char> text(packed.size() * 2);
  const int length = EVP_EncodeBlock(text.data(), packed.data(), static_cast<int>(stream.total_out));
  return "JS1:" + std::string(text.begin(), text.begin() + length);
}

boost::test_tools::assertion_result has_classic_shape(const std::string& token) {
  std::string json;
  try {
    need(token.size() <= 65'535 && token.starts_with("JS1:H4sI"), "a gzip token that fits");
    json = js1::to_json(token);
    const rapidjson::Document document = parse_json(json);
    need(document.HasMember("gpus") && document["gpus"].IsUint(), "gpus as an integer");
    need(document.HasMember("total_time") && document["total_time"].IsUint64(), "total_time as an integer");
    std::set<bool> has_cpus;
    for (const auto& node : document["nodes"].GetObject())
      has_cpus.insert(check_node(node.value, document["total_time"].GetDouble()));
    need(has_cpus.size() == 1, "some nodes, of which all or none have the CPU keys");
    return true;
  } catch (const std::exception& error) {
    boost::test_tools::assertion_result result(false);
    result.message() << "it needs " << error.what() << ":\n" << json.substr(0, 2000);
    return result;
  }
}

}  // namespace jobsum::test
