#include "adapt/cost_model.h"
#include "adapt/cost_switch.h"
#include "adapt/decision/phases.h"
#include "adapt/decision/rule_list.h"
#include "adapt/figures.h"

namespace merganser::adapt {

double ms_of(Motion motion, const JoinPlan& plan, const JoinStats& stats) {
  const auto sides = stats.sides_for(plan);
  return sides ? cost_of(motion, plan, *sides, stats.cluster).ms() : 0;
}

void record_costs(const JoinStats& stats, Verdict& verdict) {
  const JoinPlan& plan = verdict.plan;
  verdict.broadcast_ms = ms_of(Motion::kBroadcast, plan, stats);
  verdict.redistribute_ms = plan.can_redistribute() ? ms_of(Motion::kRedistribute, plan, stats) : 0;
}

CountedProbe::CountedProbe(const Policy& policy, const JoinPlan& planned, const UncountedProbe& before,
                           const SideStats& probe)
    : stats_(before.stats()),
      was_held_to_switch_(planned.keyed && !moves_probe(planned) && policy.adaptive_policy == SwitchPolicy::kCost &&
                          before.switch_is_safe(policy, planned)) {
  stats_.planned_sides->probe = probe;
}

std::string CountedProbe::probe_rows_text() const {
  return rows_text(stats_.planned_sides->probe.rows) + " probe rows";
}

void CountedProbe::change_strategy(const Policy& policy, Verdict& verdict) const {
  run_rules(RuleStep::kShape, policy, stats_, verdict);
  record_costs(stats_, verdict);
  Policy for_motion = policy;
  // Going back to the plan would waste the hold, so the dead zone does not favour the plan.
  if (was_held_to_switch_ && !verdict.plan.swapped && !CostSwitch{policy}.apply(verdict.plan, stats_)) {
    add_reason(verdict, "the probe side was held for a switch, so the cheaper motion is taken");
    for_motion.switch_factor = 1;
  }
  run_rules(RuleStep::kMotion, for_motion, stats_, verdict);
  run_rules(RuleStep::kSkew, policy, stats_, verdict);
}

void CountedProbe::settle_routing(const Policy& policy, Verdict& verdict) const {
  run_rules(RuleStep::kRouting, policy, stats_, verdict);
}

}  // namespace merganser::adapt
