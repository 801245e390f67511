#include "totals.hpp"

#include <algorithm>

namespace jobsum::exporter {

void Totals::add(const Labels& labels, std::initializer_list<Term> terms) {
  std::vector<Term>& sums = sums_[labels];
  for (const Term& term : terms) {
    if (!term.value) continue;
    const auto sum =
        std::ranges::find(sums, term.metric.name, [](const Term& each) { return each.metric.name; });
    if (sum == sums.end()) {
      sums.push_back(term);
    } else {
      sum->value = sum->value.value_or(0) + *term.value;
    }
  }
}

void Totals::write(Snapshot& snapshot, const Label& cluster) const {
  for (const auto& [own, sums] : sums_) {
    const Labels labels = joined({cluster}, own);
    for (const Term& sum : sums) snapshot.add(sum.metric, labels, sum.value);
  }
}

}  // namespace jobsum::exporter
