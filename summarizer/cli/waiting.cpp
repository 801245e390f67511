#include "waiting.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

namespace jobsum::cli {

void wait_until(Instant time, std::initializer_list<int> descriptors) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  poll(watched.data(), watched.size(),
       static_cast<int>(std::clamp<Milliseconds>(time - current_time(), 0ms, 1min).count()));
}

Input drain(int descriptor) {
  Input input = Input::none;
  std::array<char, 4096> bytes{};
  for (pollfd watched{descriptor, POLLIN, 0}; poll(&watched, 1, 0) > 0; input = Input::some) {
    if (read(descriptor, bytes.data(), bytes.size()) <= 0) return Input::closed;
  }
  return input;
}

}  // namespace jobsum::cli
