// A summary payload with the exact number of rows in each hash bucket. A row whose NULL key cannot match is not counted
// in any bucket.
#pragma once

#include <cstdint>

#include "adapt/counters.h"
#include "adapt/placement.h"

namespace merganser::adapt {

struct BucketRows {
  static constexpr std::uint16_t kTag = 4, kVersion = 1;
  static constexpr bool kKeptPerSegment = false;

  Counters rows{kBuckets};

  [[nodiscard]] std::uint64_t rows_in(BucketRange range) const {
    std::uint64_t sum = 0;
    for (std::uint32_t bucket = range.begin; bucket < range.end; ++bucket) {
      sum += rows[bucket];
    }
    return sum;
  }

  void fold(const BucketRows& other) { rows.fold(other.rows); }
  void fields(auto& io) { io(rows); }
  bool operator==(const BucketRows&) const = default;
};

}  // namespace merganser::adapt
