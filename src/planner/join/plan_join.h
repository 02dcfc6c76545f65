// The life of a join: hold the build side, fold its summaries, filter the probe side, decide once, and move.
#pragma once

#include "planner/planner.h"

namespace merganser {

// Filters that cannot pass the join stay in `demand`.
[[nodiscard]] Fragment plan_join(Planner& planner, OperatorPtr join, Demand& demand);

}  // namespace merganser
