#include "adapt/join_stats.h"

namespace merganser::adapt {

std::optional<SideStats> observe(const FoldedSummary* picture) {
  const Sizes* sizes = picture != nullptr ? picture->total.find<Sizes>() : nullptr;
  if (sizes == nullptr) {
    return std::nullopt;
  }
  return SideStats{
      .rows = static_cast<double>(sizes->rows), .bytes = static_cast<double>(sizes->bytes()), .picture = picture};
}

std::optional<Sides> JoinStats::sides_for(const JoinPlan& plan) const {
  if (!planned_sides || plan.streaming) {
    return std::nullopt;
  }
  if (plan.swapped) {
    return Sides{.build = planned_sides->probe, .probe = planned_sides->build};
  }
  return planned_sides;
}

}  // namespace merganser::adapt
