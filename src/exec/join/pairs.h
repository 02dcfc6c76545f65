// A batch of pairs, each of one probe row and one build row.
#pragma once

#include "exec/keys/hash_kernels.h"
#include "exec/keys/vectors.h"

namespace merganser {

// A batch of row positions, with spare room for the extra entries that a SIMD selection writes.
using Positions = std::array<std::uint32_t, kBatchRows + kSelectSlack>;

struct Pairs {
  Positions probe;  // ascending, with repeats
  Batch<std::uint32_t> build;
  idx_t count = 0;

  // Keeps the pairs for which `keeps(probe row, build row)` holds.
  template <class Test>
  void keep_if(Test&& keeps) {
    Batch<std::uint8_t> flags;
    for (idx_t i = 0, all = count; i < all; ++i) {
      flags[i] = static_cast<std::uint8_t>(keeps(probe[i], build[i]));
    }
    Positions kept;
    keep(kept.data(), select_flagged(flags.data(), count, 1, kept.data()));
  }

  // Keeps the pairs at these ascending positions.
  void keep(const std::uint32_t* positions, idx_t kept) {
    for (idx_t i = 0; kept < count && i < kept; ++i) {
      probe[i] = probe[positions[i]];
      build[i] = build[positions[i]];
    }
    count = kept;
  }
};

}  // namespace merganser
