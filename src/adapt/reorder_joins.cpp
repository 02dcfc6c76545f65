#include "adapt/reorder_joins.h"

#include <format>

#include "adapt/cost_model.h"
#include "adapt/figures.h"
#include "adapt/order_search.h"

namespace merganser::adapt {

OrderVerdict reorder_joins(const Policy& policy, const OrderEvidence& evidence, const JoinOrder& planned) {
  Subplans plans(evidence.graph, evidence.cluster, /*may_aggregate=*/false);
  const SubplanPtr as_planned = plans.follow(planned);
  OrderVerdict verdict{.order = order_of(*as_planned), .ms = plans.total_ms(*as_planned)};
  const std::string planned_time = "planned " + time_text(verdict.ms);
  if (!worth_switching(policy, verdict.ms)) {
    verdict.reason = planned_time + ", too little for another order to save enough";
    return verdict;
  }

  const SubplanPtr best = cheapest_plan(plans);
  const double best_ms = plans.total_ms(*best);
  const std::string both_times = planned_time + " against " + time_text(best_ms);
  if (verdict.ms <= best_ms) {
    verdict.reason = planned_time + ", and no order is cheaper";
  } else if (verdict.ms <= best_ms * policy.reorder_factor) {
    verdict.reason = std::format("{}, within the factor of {}", both_times, policy.reorder_factor);
  } else if (!worth_switching(policy, verdict.ms - best_ms)) {
    verdict.reason = both_times + ", too small a saving";
  } else {
    verdict = {.order = order_of(*best), .ms = best_ms, .changed = true, .reason = both_times};
  }
  return verdict;
}

}  // namespace merganser::adapt
