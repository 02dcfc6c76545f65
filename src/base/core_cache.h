// The size of the largest cache that a core has to itself.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>

namespace merganser {

// Some systems give no size, and a virtual machine may give an absurd one.
[[nodiscard]] inline std::size_t core_cache_bytes() {
  static const std::size_t bytes = std::clamp(sysconf(_SC_LEVEL2_CACHE_SIZE), 512L << 10, 4L << 20);
  return bytes;
}

}  // namespace merganser
