// Rule: takes the other motion when the planned one costs over K times as much, and the saving is worth a switch.
// Between the two boundaries lies a dead zone, where the plan stands on purpose.
// A join with no key has no other motion to weigh: its broadcast is cut into passes when the copy is too large.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapt/join_stats.h"
#include "adapt/policy.h"

namespace merganser::adapt {

struct CostSwitch {
  static constexpr std::string_view kName = "cost_switch";
  Policy policy;

  [[nodiscard]] std::optional<JoinPlan> apply(const JoinPlan& plan, const JoinStats& stats) const;
  [[nodiscard]] std::string explain(const JoinPlan& plan, const JoinStats& stats) const;
};

}  // namespace merganser::adapt
