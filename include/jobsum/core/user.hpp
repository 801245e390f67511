#pragma once
#include <string>

namespace jobsum {

/// The number, if the user has no name on this host. It may ask a directory server.
[[nodiscard]] std::string user_name(unsigned uid);

}  // namespace jobsum
