#include <algorithm>

#include "adapt/cost_model.h"
#include "adapt/cost_switch.h"
#include "adapt/decision/phases.h"
#include "adapt/decision/rule_list.h"
#include "adapt/figures.h"

namespace merganser::adapt {
namespace {

// Stands in for a missing upper bound.
constexpr double kCountlessRows = 1e13;
// The share of S that a switch may lose, should the probe side's size turn out to be the worst for it.
constexpr double kBearableLoss = 0.2;
// A filter of unknown effect is expected to keep a fifth of its rows, and may keep all.
constexpr double kUnderestimate = 5;
// The share of the plan's cost that a hold in vain may add. See docs/study.md, "The rule's constants".
constexpr double kBearableHold = 0.05;
// A sample or a count is one more stage, which takes about S. It must be able to save this multiple of that.
constexpr double kSavingPerStage = 4;

bool hold_is_bearable(const JoinPlan& plan, const JoinStats& stats) {
  const Sides sides = stats.sides_for(plan).value_or(Sides{});
  const Cost planned = cost_of(plan.motion, plan, sides, stats.cluster);
  return hold_ms(sides.probe, stats.cluster) - planned.hold_ms <= kBearableHold * planned.ms();
}

// Whether cost_switch fires at one of these sizes, and saves more than `price` and the stage that it takes to find out.
bool may_save(const Policy& policy, const JoinPlan& plan, std::initializer_list<const JoinStats*> sizes, double price) {
  // A probe side that is to move takes a stage anyway, and a switch would spare it.
  if (!moves_probe(plan)) {
    price += kSavingPerStage * policy.switch_min_saving_ms;
  }
  return std::ranges::any_of(sizes, [&](const JoinStats* stats) {
    const auto switched = CostSwitch{policy}.apply(plan, *stats);
    return switched && ms_of(plan.motion, plan, *stats) - ms_of(switched->motion, plan, *stats) > price;
  });
}

}  // namespace

UncountedProbe::UncountedProbe(const JoinEvidence& evidence, const SideStats& build)
    : is_sampled_(evidence.probe_bounds.sampled_rows.has_value()) {
  const ProbeBounds& bounds = evidence.probe_bounds;
  auto least = static_cast<double>(bounds.least_rows);
  double most = std::max(least, bounds.most_rows ? static_cast<double>(*bounds.most_rows) : kCountlessRows);
  // A sample closes the bounds: both costs are linear in the probe's size, so a K-fold win survives a K-fold error.
  if (bounds.sampled_rows) {
    least = most = std::clamp(*bounds.sampled_rows, least, most);
  }
  const auto with_rows = [&](double wanted) {
    const double rows = std::clamp(wanted, least, most);
    return JoinStats{.cluster = evidence.cluster,
                     .planned_sides = Sides{.build = build, .probe = {.rows = rows, .bytes = rows * bounds.row_bytes}}};
  };
  range_ = {.least = with_rows(least), .likely = with_rows(bounds.estimated_rows), .most = with_rows(most)};
  underestimated_ = with_rows(kUnderestimate * bounds.estimated_rows);
  if (bounds.source_rows && least < most) {
    whole_scan_ = with_rows(static_cast<double>(*bounds.source_rows));
  }
}

std::string UncountedProbe::probe_rows_text() const {
  return "about " + rows_text(stats().planned_sides->probe.rows) + " probe rows" + (is_sampled_ ? ", by a sample" : "");
}

// Both costs are linear in the probe's size, so the least favourable size is at one end. A switch that holds the probe
// side is weighed again after the count, and risks only that hold.
bool UncountedProbe::switch_is_safe(const Policy& policy, const JoinPlan& plan) const {
  const CostSwitch rule{policy};
  const auto switched = rule.apply(plan, range_.likely);
  const auto harmless = [&](const JoinStats& end) {
    const double loss = ms_of(switched->motion, plan, end) - ms_of(plan.motion, plan, end);
    return loss <= kBearableLoss * policy.switch_min_saving_ms;
  };
  return switched && harmless(range_.least) && harmless(moves_probe(*switched) ? underestimated_ : range_.most);
}

// Whether cost_switch could fire within the bounds and save over K times what the hold is likely to cost, while a hold
// in vain would hardly show.
bool UncountedProbe::count_may_pay(const Policy& policy, const JoinPlan& plan) const {
  if (!hold_is_bearable(plan, underestimated_)) {
    return false;
  }
  const auto likely = range_.likely.sides_for(plan);
  const double price = likely ? policy.switch_factor * hold_ms(likely->probe, range_.likely.cluster) : 0;
  return may_save(policy, plan, {&range_.least, &range_.likely, &range_.most}, price);
}

bool UncountedProbe::sample_may_pay(const Policy& policy, const JoinPlan& plan) const {
  return whole_scan_ && may_save(policy, plan, {&range_.least, &range_.likely, &*whole_scan_}, /*price=*/0);
}

void UncountedProbe::change_strategy(const Policy& policy, Verdict& verdict) const {
  const JoinPlan planned = verdict.plan;
  record_costs(range_.likely, verdict);
  ask_rules_about_count(RuleStep::kShape, policy, range_, verdict);
  ask_rules_about_count(RuleStep::kSkew, policy, range_, verdict);

  const bool probe_matters = planned.keyed && policy.adaptive_policy == SwitchPolicy::kCost;
  if (!probe_matters || switch_is_safe(policy, planned)) {
    return run_rules(RuleStep::kMotion, policy, range_.likely, verdict);
  }
  add_reason(verdict, CostSwitch{policy}.explain(planned, range_.likely));
  verdict.sample_probe_first = sample_may_pay(policy, planned);
  if (count_may_pay(policy, planned)) {
    count_probe_first(verdict, "its size decides the motion");
  } else if (CostSwitch{policy}.apply(planned, range_.likely)) {
    add_reason(verdict, "that rests on an estimate, and counting the probe side would cost too much");
  }
}

void UncountedProbe::settle_routing(const Policy& policy, Verdict& verdict) const {
  ask_rules_about_count(RuleStep::kRouting, policy, range_, verdict);
  run_rules(RuleStep::kRouting, policy, range_.likely, verdict);
}

bool UncountedProbe::can_spare_hold(const JoinPlan& planned, const Verdict& verdict) const {
  return whole_scan_ && !moves_probe(planned) && (verdict.hold_probe_first || moves_probe(verdict.plan));
}

}  // namespace merganser::adapt
