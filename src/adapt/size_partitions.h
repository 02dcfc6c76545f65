// Rule: groups buckets into units of work that fit the target size and the memory limit.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "adapt/join_stats.h"
#include "adapt/policy.h"

namespace merganser::adapt {

// Cuts 0 .. bucket_bytes.size() into the fewest contiguous ranges of at most `limit` bytes each.
// A bucket that exceeds the limit shares its range only with empty ones.
[[nodiscard]] std::vector<BucketRange> group_buckets(std::span<const std::uint64_t> bucket_bytes, std::uint64_t limit);

// The limit for group_buckets.
[[nodiscard]] std::uint64_t partition_limit(const Policy& policy, std::uint64_t table_memory);

// Each segment groups its own buckets when its table does not fit. The rule forecasts the most units that makes.
struct SizePartitions {
  static constexpr std::string_view kName = "size_partitions";
  Policy policy;

  [[nodiscard]] std::optional<JoinPlan> apply(const JoinPlan& plan, const JoinStats& stats) const;
  [[nodiscard]] std::string explain(const JoinPlan& plan, const JoinStats& stats) const;
};

}  // namespace merganser::adapt
