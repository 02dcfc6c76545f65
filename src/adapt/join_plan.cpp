#include "adapt/join_plan.h"

#include <utility>

namespace merganser::adapt {

JoinPlan with_sides_swapped(JoinPlan plan) {
  plan.type = swapped(plan.type);
  plan.swapped = !plan.swapped;
  std::swap(plan.probe_placed, plan.build_placed);
  return plan;
}

}  // namespace merganser::adapt
