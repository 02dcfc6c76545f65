#include "adapt/aggregate_early.h"

#include <algorithm>

#include "adapt/cost_model.h"
#include "adapt/figures.h"
#include "adapt/order_search.h"

namespace merganser::adapt {
namespace {

// A number of groups is estimated less well than a number of rows, so this rule demands a larger gain than a change of
// join order does.
constexpr double kAggregateFactor = 1.5;

bool does_work_early(const JoinGraph& graph, const JoinOrder& order) {
  const auto is_semi = [](JoinType type) { return type == JoinType::kSemi || type == JoinType::kRightSemi; };
  return std::ranges::any_of(order.nodes, &JoinOrder::Node::is_grouped) ||
         std::ranges::count_if(order.nodes, is_semi, &JoinOrder::Node::type) >
             std::ranges::count_if(graph.inputs, is_semi, &GraphInput::type);
}

}  // namespace

OrderVerdict aggregate_early(const Policy& policy, const OrderEvidence& evidence, const OrderVerdict& joined_first) {
  OrderVerdict declined{.order = joined_first.order, .ms = joined_first.ms};
  const std::string joining = "joining first " + time_text(joined_first.ms);
  if (!worth_switching(policy, joined_first.ms)) {
    declined.reason = joining + ", too little for aggregating first to save enough";
    return declined;
  }

  Subplans plans(evidence.graph, evidence.cluster, /*may_aggregate=*/true);
  const SubplanPtr best = cheapest_plan(plans);
  OrderVerdict early{.order = order_of(*best), .ms = plans.total_ms(*best), .changed = true};
  early.reason = joining + " against aggregating first " + time_text(early.ms);
  if (!does_work_early(evidence.graph, early.order)) {
    declined.reason = joining + ", and no input would shrink enough to repay its grouping";
  } else if (joined_first.ms <= early.ms * kAggregateFactor || !worth_switching(policy, joined_first.ms - early.ms)) {
    declined.reason = early.reason + ", too small a saving";
  } else {
    return early;
  }
  return declined;
}

}  // namespace merganser::adapt
