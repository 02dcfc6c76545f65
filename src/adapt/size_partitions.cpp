#include "adapt/size_partitions.h"

#include <algorithm>
#include <cmath>

#include "adapt/cost_model.h"
#include "adapt/figures.h"

namespace merganser::adapt {

std::vector<BucketRange> group_buckets(std::span<const std::uint64_t> bucket_bytes, std::uint64_t limit) {
  std::vector<BucketRange> ranges;
  std::uint64_t filled = 0;
  for (std::uint32_t bucket = 0; bucket < bucket_bytes.size(); ++bucket) {
    const std::uint64_t bytes = bucket_bytes[bucket];
    if (ranges.empty() || (filled > 0 && bytes > 0 && filled + bytes > limit)) {
      ranges.push_back({.begin = bucket, .end = bucket});
      filled = 0;
    }
    filled += bytes;
    ranges.back().end = bucket + 1;
  }
  return ranges;
}

std::uint64_t partition_limit(const Policy& policy, std::uint64_t table_memory) {
  return std::max<std::uint64_t>(std::min(policy.target_partition_bytes, table_memory), 1);
}

std::optional<JoinPlan> SizePartitions::apply(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || !plan.keyed) {
    return std::nullopt;
  }
  const Cost cost = cost_of(plan.motion, plan, *sides, stats.cluster);
  const auto limit = static_cast<double>(partition_limit(policy, stats.cluster.table_memory));
  JoinPlan sized = plan;
  sized.units =
      cost.spills() ? static_cast<std::uint32_t>(std::min<double>(std::ceil(cost.table_bytes / limit), kBuckets)) : 1;
  if (sized.units == plan.units) {
    return std::nullopt;
  }
  return sized;
}

std::string SizePartitions::explain(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sized = apply(plan, stats);
  if (!sized) {
    return {};
  }
  return "the table does not fit in " + bytes_text(static_cast<double>(stats.cluster.table_memory)) +
         ", so a segment joins about " + rows_text(sized->units) + " units in turn";
}

}  // namespace merganser::adapt
