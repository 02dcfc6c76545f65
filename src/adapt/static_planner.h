// Plans a join's motion from estimates alone.
#pragma once

#include "adapt/join_plan.h"
#include "adapt/policy.h"

namespace merganser::adapt {

struct RowEstimates {
  double build = 0;
  double probe = 0;
};

// Returns kLocal on one segment, kBroadcast for a join that cannot be redistributed, and otherwise the choice of
// `planner`.
[[nodiscard]] Motion plan_motion(StaticPlanner planner, const JoinPlan& join, RowEstimates rows, int segments);

}  // namespace merganser::adapt
