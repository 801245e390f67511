#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "jobsum/core/js1.hpp"
#include "js1_envelope.hpp"
#include "js1_keys.hpp"
#include "js1_writer.hpp"

namespace jobsum::js1 {
namespace {

template <typename Owner, std::size_t Size>
void drop_extras(Owner& owner, const std::array<Key<Owner>, Size>& keys) {
  for (const auto& key : keys) {
    if (!key.classic) (owner.*key.field).reset();
  }
}

void drop_extras(Summary& summary) {
  for (auto& [name, node] : summary.nodes) {
    drop_extras(node, kNodeKeys);
    for (auto& [id, gpu] : node.gpus) {
      drop_extras(gpu, kGpuKeys);
      gpu.model.clear();
    }
  }
}

enum class Rounding { nearest, down };

void keep_digits(Figure& figure, int digits, Rounding rounding = Rounding::nearest) {
  if (!(figure > 0)) return;
  const auto round = [&](double value) {
    return rounding == Rounding::down ? std::floor(value + 1e-9) : std::round(value);
  };
  const int dropped = static_cast<int>(std::floor(std::log10(*figure))) + 1 - digits;
  const double scale = std::pow(10, std::abs(dropped));
  figure = dropped >= 0 ? round(*figure / scale) * scale : round(*figure * scale) / scale;
}

/// Capacities repeat from node to node, so they compress well and stay exact.
Summary with_digits(Summary summary, int digits) {
  for (auto& [name, node] : summary.nodes) {
    keep_digits(node.used_memory_bytes, digits);
    keep_digits(node.cpu_seconds, digits, Rounding::down);
    for (auto& [id, gpu] : node.gpus) {
      keep_digits(gpu.used_memory_bytes, digits);
      keep_digits(gpu.utilization_percent, 2);
    }
  }
  return summary;
}

/// Keeps every other node, counting the complete ones apart so that one of them always stays.
void halve_nodes(Summary& summary) {
  std::array<std::size_t, 3> seen{};
  std::erase_if(summary.nodes, [&](const auto& entry) {
    const Node& node = entry.second;
    return seen.at(node.complete() ? 0 : 1 + static_cast<int>(node.has_complete_gpu()))++ % 2 == 1;
  });
  std::size_t missing = 0;
  std::erase_if(summary.missing_nodes, [&](const std::string&) { return missing++ % 2 == 1; });
}

}  // namespace

std::string encode(const Summary& summary) {
  if (!can_encode(summary))
    throw Error("a summary needs one node with all its CPU and memory, or GPU, figures");
  if (auto token = wrap(write_document(summary))) return std::move(*token);

  Summary lean = summary;
  lean.exact_totals = summary.totals();
  drop_extras(lean);
  lean.shrinkage = Shrinkage::no_extras;
  if (auto token = wrap(write_document(lean))) return std::move(*token);

  lean.shrinkage = Shrinkage::three_digits;
  if (auto token = wrap(write_document(with_digits(lean, 3)))) return std::move(*token);

  lean = with_digits(std::move(lean), 2);
  lean.shrinkage = Shrinkage::two_digits;
  for (std::size_t names = 0; names != lean.nodes.size() + lean.missing_nodes.size(); halve_nodes(lean)) {
    if (auto token = wrap(write_document(lean))) return std::move(*token);
    names = lean.nodes.size() + lean.missing_nodes.size();
    lean.shrinkage = Shrinkage::some_nodes;
  }
  throw Error(fmt::format("the summary does not fit AdminComment's {} bytes even with one node", kMaxBytes),
              Hint{"if it must keep a long comment that it replaces, leave that comment in place"});
}

}  // namespace jobsum::js1
