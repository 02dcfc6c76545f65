// A batch of probe rows, each beside a build row.
#pragma once

#include "keys/vectors.h"

namespace merganser {

struct Pairs {
  Batch<std::uint32_t> probe;  // ascending, with repeats
  Batch<std::uint32_t> build;
  idx_t count = 0;

  // Keeps the pairs for which `keeps(probe row, build row)` holds, with no branch.
  template <class Test>
  void keep_if(Test&& keeps) {
    idx_t kept = 0;
    for (idx_t i = 0, all = count; i < all; ++i) {
      const std::uint32_t p = probe[i];
      const std::uint32_t b = build[i];
      probe[kept] = p;
      build[kept] = b;
      kept += static_cast<idx_t>(keeps(p, b));
    }
    count = kept;
  }
};

}  // namespace merganser
