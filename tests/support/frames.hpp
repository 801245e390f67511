#pragma once
#include <string>
#include <vector>

#include "jobsum/prometheus/series.hpp"

// Replies of remote read, for the faults and sizes that a real server will not give on demand.
namespace jobsum::test {

/// One series that is 0 at each millisecond from `first`, in answer to the query of that index.
[[nodiscard]] std::string frame_of(const std::vector<prometheus::Label>& labels, long first, long samples,
                                   long query = 0);
/// The whole HTTP reply.
[[nodiscard]] std::string streamed(const std::string& frames);

}  // namespace jobsum::test
