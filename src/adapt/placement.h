// What is known of where rows are, and the map from hash buckets to segments.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "adapt/weights.h"

namespace merganser::adapt {

inline constexpr std::uint32_t kBuckets = 1024, kHashVersion = 1;

constexpr std::uint32_t bucket_of(std::uint64_t key_hash) { return static_cast<std::uint32_t>(key_hash >> 54); }

// The fine buckets from `begin` up to, but not including, `end`.
struct BucketRange {
  std::uint32_t begin = 0, end = 0;

  void fields(auto& io) { io(begin, end); }
  bool operator==(const BucketRange&) const = default;
};

// Returns the fine buckets that belong to a segment. The range may be empty.
//
// With a `bucket_count` of 4 on 3 segments, the 1,024 fine buckets form 4 coarse buckets of 256 each. Segment 0 gets
// coarse buckets 0 and 1, segment 1 gets bucket 2, and segment 2 gets bucket 3. In general, `bucket_count` is a power
// of two up to kBuckets, and coarse bucket b belongs to segment b * segment_count / bucket_count. A segment of weight w
// counts as w segments in a row.
BucketRange buckets_of(int segment, const Weights& weights, std::uint32_t bucket_count);

// The segment whose range holds the fine bucket.
int segment_of(std::uint32_t bucket, const Weights& weights, std::uint32_t bucket_count);

struct Placement {
  enum class Kind : std::uint8_t { kAnywhere, kSingle, kHashed };

  Kind kind = Kind::kAnywhere;
  std::vector<std::vector<std::uint32_t>> keys;  // for each hashed key in order, the columns known to equal it
  std::uint32_t bucket_count = kBuckets;
  bool nulls_unmoved = false;  // a row with a NULL in any key may be on any segment

  bool operator==(const Placement&) const = default;
};

// Returns the placement of a projection's output. Output column i is a copy of input column `sources[i]`, or is
// computed if `sources[i]` is absent.
Placement remap(const Placement& input, std::span<const std::optional<std::uint32_t>> sources);

// One equality of a join, as one of its sides sees it.
struct JoinKey {
  std::optional<std::uint32_t> column;  // absent when the key is computed
  bool null_safe = false;               // true for IS NOT DISTINCT FROM, false for =
};

// Returns, for each hashed key of the placement in order, the index of a join key that equals it. The join may have
// further keys. Returns nothing if the placement does not serve this join.
std::optional<std::vector<std::uint32_t>> hashed_on(const Placement& placement, std::span<const JoinKey> join_keys);

// Whether rows that agree on `columns` are already on one segment.
bool serves_grouping(const Placement& placement, std::span<const std::uint32_t> columns);

}  // namespace merganser::adapt
