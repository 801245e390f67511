#pragma once
#include <initializer_list>

#include "jobsum/core/time.hpp"

namespace jobsum::cli {

/// Sleeps until that time, a minute at most, or until one of the descriptors can be read.
/// Negative descriptors are ignored.
void wait_until(Instant time, std::initializer_list<int> descriptors);

enum class Input { none, some, closed };

/// Throws away all that can be read at once.
Input drain(int descriptor);

}  // namespace jobsum::cli
