// Rule: broadcasts a build side of at most max_broadcast_bytes, and no larger one. It replaces cost_switch under
// the threshold policy.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapt/join_stats.h"
#include "adapt/policy.h"

namespace merganser::adapt {

struct BroadcastThreshold {
  static constexpr std::string_view kName = "broadcast_threshold";
  Policy policy;

  [[nodiscard]] std::optional<JoinPlan> apply(const JoinPlan& plan, const JoinStats& stats) const;
  [[nodiscard]] std::string explain(const JoinPlan& plan, const JoinStats& stats) const;
};

}  // namespace merganser::adapt
