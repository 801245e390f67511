#include <fmt/format.h>

#include <random>

#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "support/process.hpp"
#include "support/tokens.hpp"

namespace jobsum::test {
namespace js1_format {

Node full_node() {
  Node node;
  node.total_memory_bytes = 8 * kGiB;
  node.used_memory_bytes = kGiB;
  node.cpu_seconds = 150.5;
  node.cpus = 4;
  return node;
}

Summary one_node() {
  Summary summary;
  summary.nodes["n1"] = full_node();
  summary.elapsed_seconds = 100;
  summary.coverage = 1;
  return summary;
}

/// Nodes differ as those of a real parallel job do: memory by 5%, CPU time by 2%, utilization by 4 points.
Summary wide_job(int nodes, int gpus_each) {
  std::mt19937 random(nodes);
  const auto around = [&](double mean, double spread) {
    return std::normal_distribution(mean, spread)(random);
  };
  Summary summary = one_node();
  summary.nodes.clear();
  summary.elapsed_seconds = 86'400;
  summary.gpus = nodes * gpus_each;
  for (int i = 0; i < nodes; ++i) {
    Node& node = summary.nodes[fmt::format("frontier{:05}", i)];
    node = {512 * kGiB, std::round(around(200 * kGiB, 10 * kGiB) / 4096) * 4096,
            std::round(around(4e7, 8e5)) / 10, 64};
    for (int id = 0; id < gpus_each; ++id) {
      node.gpus[std::to_string(id)] = {80 * kGiB,
                                       std::round(around(50 * 1024, 2560)) * kMiB,
                                       std::round(around(800, 40)) / 10,
                                       std::round(around(12, 2)),
                                       0,
                                       std::round(around(3e7, 1e6)),
                                       std::round(around(600, 40)) / 10,
                                       std::nullopt,
                                       "NVIDIA H100 80GB HBM3"};
    }
  }
  return summary;
}

}  // namespace js1_format

BOOST_AUTO_TEST_SUITE(js1_format)

BOOST_AUTO_TEST_CASE(summaries_that_jobstats_stored_decode_to_their_documents) {
  const std::string vectors = read_file(source_path("tests/data/js1-vectors.jsonl"));
  BOOST_TEST(split(vectors, "\n").size() == 5U);
  for (const std::string_view line : split(vectors, "\n")) {
    const auto vector = parse_json(line);
    const std::string token = vector["admin_comment"].GetString();
    BOOST_TEST((parse_json(js1::to_json(token)) == vector["decoded"]), vector["note"].GetString());
    const Summary summary = js1::decode(token);
    BOOST_TEST(summary.elapsed_seconds == vector["decoded"]["total_time"].GetDouble());
    BOOST_TEST(!summary.partial());
    for (const auto& entry : vector["decoded"]["nodes"].GetObject()) {
      const Node& node = summary.nodes.at(entry.name.GetString());
      BOOST_TEST(node.cpu_seconds.value_or(-1) ==
                 (entry.value.HasMember("total_time") ? entry.value["total_time"].GetDouble() : -1));
      BOOST_TEST(
          node.gpus.size() ==
          (entry.value.HasMember("gpu_used_memory") ? entry.value["gpu_used_memory"].MemberCount() : 0));
    }
  }
}

BOOST_AUTO_TEST_CASE(values_that_are_not_figures_read_as_unknown) {
  const Summary summary =
      js1::decode(token_of(R"({"gpus": true, "total_time": 12.5, "nodes": {"a": {"cpus": null,
      "total_memory": 9223372036854772000, "used_memory": 1.5e9, "total_time": "7", "new": [1],
      "gpu_total_memory": {"0": -1}, "gpu_used_memory": {"1": 5}, "gpu_utilization": 3}}})"));
  const Node& node = summary.nodes.at("a");
  BOOST_TEST(
      !(node.cpus || node.total_memory_bytes || node.cpu_seconds || node.gpus.at("0").total_memory_bytes));
  BOOST_TEST(node.used_memory_bytes.value() == 1.5e9);
  BOOST_TEST(summary.gpus == 2);
}

BOOST_AUTO_TEST_CASE(numbers_that_rapidjson_misreads_are_read_exactly) {
  for (const auto& [text, value] : {std::pair("0e124", 0.0),
                                    {"0.00000000000000000000000000001e29", 1.0},
                                    {"0.30000000000000004", 0.1 + 0.2}})
    BOOST_TEST(
        js1::decode(token_of(std::string(R"({"nodes":{},"total_time":)") + text + "}")).elapsed_seconds ==
        value);
}

BOOST_AUTO_TEST_CASE(a_damaged_token_is_named_as_such) {
  const std::string good = js1::encode(one_node());
  std::string flipped = good;
  flipped[60] = flipped[60] == 'A' ? 'B' : 'A';
  const std::vector<std::pair<std::string, std::string>> cases{
      {good.substr(0, 44), "cut short"},
      {good.substr(0, 45), "cut short"},
      {flipped, "gzip says"},
      {"JS1:" + lower_case(good.substr(4)), "gzip says"},
      {"JS1:!!!!", "not base64"},
      {"JS1:====", "damaged"},
      {"JS1:", "damaged"},
      {"hello\x1b[31m", R"("hello\x1b[31m" is not a summary)"},
      {token_of("{\"nodes\":"), "JSON is wrong"},
      {token_of("[1]"), "no \"nodes\""},
      {token_of(R"({"nodes":{},"x":)" + std::string(100'000, '[') + std::string(100'000, ']') + "}"),
       "nests deeper"},
      {token_of(std::string(20U << 20U, ' ')), "more than the limit of 16 MiB"}};
  for (const auto& bad : cases)
    BOOST_TEST(contains(error_of([&] { std::ignore = js1::decode(bad.first); }), bad.second));
}

BOOST_AUTO_TEST_CASE(what_other_readers_cannot_take_stands_under_the_jobsum_key) {
  Summary summary = one_node();
  summary.nodes["n1"].used_memory_bytes = 9 * kGiB;
  summary.nodes["n1"].cpu_seconds = 400.7;
  summary.nodes["n1"].gpus["0"] = {80 * kGiB, kGiB};
  summary.nodes["n2"].gpus["0"] = {80 * kGiB, kGiB, 87.1};
  summary.missing_nodes = {"n3"};
  summary.timeline.cpu = {10, std::nullopt, 30};
  summary.replaced_comment = "it's \"ours\" \\ é";
  summary.coverage = 0.4;

  const std::string token = js1::encode(summary);

  BOOST_TEST(has_classic_shape(token));
  BOOST_TEST((
      parse_json(js1::to_jobstats_json(token, 2, 100)) ==
      parse_json(
          R"({"gpus":2,"total_time":100,"nodes":{"n1":{"cpus":4,"total_memory":8589934592,"used_memory":8589934592,"total_time":400}}})")));
  BOOST_TEST((js1::decode(token) == summary));
}

BOOST_AUTO_TEST_CASE(a_site_with_only_a_gpu_exporter_gets_nodes_with_gpu_maps_alone) {
  Summary summary;
  summary.nodes["g1"].gpus["0"] = {80 * kGiB, kGiB, 87.1};
  const std::string token = js1::encode(summary);
  BOOST_TEST(has_classic_shape(token));
  BOOST_TEST(parse_json(js1::to_json(token))["nodes"]["g1"]["gpu_utilization"]["0"].GetDouble() == 87.1);
  summary.nodes["g1"].gpus["0"].utilization_percent.reset();
  BOOST_TEST(!js1::can_encode(summary));
}

BOOST_AUTO_TEST_CASE(a_thousand_nodes_with_eight_gpus_fit_with_every_node_listed) {
  const Summary summary = wide_job(1024, 8);
  const std::string token = js1::encode(summary);
  const Summary stored = js1::decode(token);
  BOOST_TEST(has_classic_shape(token));
  BOOST_TEST(stored.nodes.size() == 1024U);
  BOOST_TEST((stored.shrinkage == Shrinkage::three_digits));
  BOOST_TEST((stored.totals() == summary.totals()));
  for (const auto& [name, node] : summary.nodes) {
    BOOST_TEST(near(stored.nodes.at(name).used_memory_bytes, *node.used_memory_bytes,
                    0.005 * *node.used_memory_bytes));
    BOOST_TEST(*stored.nodes.at(name).cpu_seconds <= *node.cpu_seconds);
  }
}

BOOST_AUTO_TEST_CASE(each_step_of_shrinking_is_taken_only_when_needed_and_keeps_exact_totals) {
  const std::vector<std::tuple<int, int, Shrinkage>> cases{{64, 8, Shrinkage::none},
                                                           {400, 8, Shrinkage::no_extras},
                                                           {10'000, 0, Shrinkage::two_digits},
                                                           {10'000, 8, Shrinkage::some_nodes}};
  for (const auto& [nodes, gpus, step] : cases) {
    const Summary summary = wide_job(nodes, gpus);
    const std::string token = js1::encode(summary);
    const Summary stored = js1::decode(token);
    BOOST_TEST(has_classic_shape(token));
    BOOST_TEST(static_cast<int>(stored.shrinkage) == static_cast<int>(step));
    BOOST_TEST((stored.totals() == summary.totals()));
    BOOST_TEST((stored.nodes.size() == summary.nodes.size()) == (step != Shrinkage::some_nodes));
    BOOST_TEST(stored.nodes.rbegin()->first > fmt::format("frontier{:05}", nodes - 20));
  }
}

BOOST_AUTO_TEST_CASE(a_comment_that_cannot_be_kept_whole_is_an_error_and_never_cut) {
  Summary summary = one_node();
  std::mt19937 random(1);
  for (int i = 0; i < 65'000; ++i) summary.replaced_comment += static_cast<char>('!' + random() % 90);
  BOOST_TEST(contains(error_of([&] { std::ignore = js1::encode(summary); }),
                      "does not fit AdminComment's 65535 bytes"));
  summary.replaced_comment = "caf\xe9";
  BOOST_TEST(contains(error_of([&] { std::ignore = js1::encode(summary); }), "not UTF-8"));
}

BOOST_AUTO_TEST_CASE(a_later_version_is_read_by_its_classic_part_alone) {
  const Summary summary = js1::decode(
      token_of(R"({"nodes":{"a":{"cpus":2}},"jobsum":{"version":2,"coverage":0.5,"nodes":{"b":{}}}})"));
  BOOST_TEST(summary.from_later_release);
  BOOST_TEST(summary.nodes.size() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
