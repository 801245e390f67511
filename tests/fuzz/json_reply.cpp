#include "jobsum/prometheus/replies.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  std::ignore = jobsum::prometheus::parse_json_reply({bytes, size});
  return 0;
}
