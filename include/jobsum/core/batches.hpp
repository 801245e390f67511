#pragma once
#include <algorithm>
#include <span>
#include <vector>

namespace jobsum {

/// The items in order, at most that many to a batch.
template <typename Item>
[[nodiscard]] std::vector<std::span<Item>> batches(std::span<Item> items, std::size_t most) {
  std::vector<std::span<Item>> parts;
  for (std::size_t first = 0; first < items.size(); first += most)
    parts.push_back(items.subspan(first, std::min(most, items.size() - first)));
  return parts;
}

}  // namespace jobsum
