// The life of a region: lift it out of the plan, measure its inputs, let the rules choose, and put it together again.
#pragma once

#include "planner/planner.h"

namespace merganser {

// If `op` is the top of a region, or a grouping of one, replaces the region with joins in the order to run.
// That runs the stages that hold its inputs. The filters that go into the region are taken out of `demand`.
void order_region(Planner& planner, OperatorPtr& op, Demand& demand);

}  // namespace merganser
