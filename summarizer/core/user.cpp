#include "jobsum/core/user.hpp"

#include <pwd.h>

#include <array>

namespace jobsum {

std::string user_name(unsigned uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16'384> strings{};
  getpwuid_r(uid, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(uid);
}

}  // namespace jobsum
