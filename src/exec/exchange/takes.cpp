#include "exec/exchange/takes.h"

#include <algorithm>

namespace merganser {

std::vector<Take> takes_of(const HoldRead& read, int reader, int owner, int segment_count) {
  std::vector<Take> takes;
  for (const auto& [motion, buckets] : read.routes) {
    switch (motion) {
      case Motion::kLocal:
        if (reader == owner) {
          takes.push_back({.buckets = buckets});
        }
        break;
      case Motion::kGather:
        if (reader == 0) {
          takes.push_back({.buckets = buckets});
        }
        break;
      case Motion::kBroadcast:
        takes.push_back({.buckets = buckets, .copied = true});
        break;
      case Motion::kRoundRobin:
        takes.push_back({.buckets = buckets,
                         .part = static_cast<std::uint32_t>(reader),
                         .parts = static_cast<std::uint32_t>(segment_count)});
        break;
      case Motion::kRedistribute: {
        const BucketRange own = adapt::buckets_of(reader, segment_count, read.bucket_count);
        const BucketRange both{.begin = std::max(own.begin, buckets.begin), .end = std::min(own.end, buckets.end)};
        if (both.begin < both.end) {
          takes.push_back({.buckets = both});
        }
        break;
      }
    }
  }
  return takes;
}

}  // namespace merganser
