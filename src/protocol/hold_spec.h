// How a hold is written, and which of its rows a segment reads.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "adapt/motion.h"
#include "adapt/placement.h"
#include "adapt/relay_grid.h"

namespace merganser {

using HoldId = std::uint32_t;  // the number of the stage that filled the hold, within its query
using adapt::BucketRange;
using adapt::Motion;

// After the hash buckets come three for rows that are not routed by their hash.
inline constexpr std::uint32_t kNullBucket = adapt::kBuckets;  // a NULL key that cannot match
inline constexpr std::uint32_t kCopiedBucket = kNullBucket + 1;
inline constexpr std::uint32_t kDealtBucket = kNullBucket + 2;
inline constexpr std::uint32_t kBucketsInBlock = kNullBucket + 3;
inline constexpr BucketRange kHashBuckets{.begin = 0, .end = adapt::kBuckets};
inline constexpr BucketRange kAllBuckets{.begin = 0, .end = kBucketsInBlock};

constexpr BucketRange only_bucket(std::uint32_t bucket) { return {.begin = bucket, .end = bucket + 1}; }

struct KeySpec {
  std::uint32_t column = 0;
  bool null_safe = false;  // NULL is a value like any other

  void fields(auto& io) { io(column, null_safe); }
  bool operator==(const KeySpec&) const = default;
};

// Blocks that are not sorted by bucket count as all in bucket 0.
enum class Bucketing : std::uint8_t { kNone, kForRouting, kForSpilling };

struct HoldSpec {
  std::vector<KeySpec> keys{};
  Bucketing bucketing = Bucketing::kNone;
  std::vector<std::uint64_t> copied_hashes{};  // hot keys
  std::vector<std::uint64_t> dealt_hashes{};
  bool ordered = false;  // blocks keep the order of the stage's rows
  bool observe_bounds = false;
  bool observe_skew = false;
  std::vector<std::uint32_t> sketched{};  // the columns that get a KeySketch

  void fields(auto& io) {
    io(keys, bucketing, copied_hashes, dealt_hashes, ordered, observe_bounds, observe_skew, sketched);
  }
};

// Of the rows of each block that lie in `buckets`, one of `parts` equal parts.
struct Take {
  BucketRange buckets = kAllBuckets;
  std::uint32_t part = 0;
  std::uint32_t parts = 1;
  bool copied = false;  // other segments take these rows too

  void fields(auto& io) { io(buckets, part, parts, copied); }
};

struct Route {
  Motion motion = Motion::kLocal;
  BucketRange buckets = kAllBuckets;

  void fields(auto& io) { io(motion, buckets); }
};

// The same on every segment; each works out its own takes.
struct HoldRead {
  HoldId hold = 0;
  std::vector<Route> routes{};
  std::uint32_t bucket_count = adapt::kBuckets;  // of the placement that kRedistribute makes
  bool ordered = false;                          // segment by segment, block by block

  std::optional<adapt::RelayGrid> relays{};  // only these segments have rows
  bool fills_relays = false;                 // instead, each relay takes its rows, and there are no routes
  void fields(auto& io) { io(hold, routes, bucket_count, ordered, relays, fills_relays); }
};

// Names a copied row everywhere: its origin segment, and its ordinal in that segment's hold.
using RowId = std::int64_t;
inline constexpr RowId kNotCopied = -1;
inline constexpr unsigned kOrdinalBits = 44;

constexpr RowId row_id(int origin, std::uint64_t ordinal) {
  return static_cast<RowId>((static_cast<std::uint64_t>(origin) << kOrdinalBits) | ordinal);
}
constexpr std::size_t origin_of(RowId id) { return static_cast<std::size_t>(id >> kOrdinalBits); }
constexpr std::uint64_t ordinal_of(RowId id) { return id & ((RowId{1} << kOrdinalBits) - 1); }

}  // namespace merganser
