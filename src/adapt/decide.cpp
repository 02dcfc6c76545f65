#include "adapt/decide.h"

#include <algorithm>

#include "adapt/broadcast_threshold.h"
#include "adapt/cost_model.h"
#include "adapt/cost_switch.h"
#include "adapt/figures.h"
#include "adapt/full_outer_rewrite.h"
#include "adapt/size_partitions.h"
#include "adapt/split_hot_keys.h"
#include "adapt/swap_sides.h"
#include "adapt/uneven_probe.h"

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

void note(Verdict& verdict, const std::string& text) {
  if (!text.empty()) verdict.reason += (verdict.reason.empty() ? "" : "; ") + text;
}

template <class Rule>
void run(const Rule& rule, const JoinStats& stats, Verdict& verdict, bool listed = true) {
  note(verdict, rule.explain(verdict.plan, stats));
  std::optional<JoinPlan> changed = rule.apply(verdict.plan, stats);
  if (!changed) return;
  verdict.plan = std::move(*changed);
  if constexpr (requires { Rule::kName; }) {
    if (listed) verdict.rules.emplace_back(Rule::kName);
  }
}

// The join at the probe sizes that matter. Once the probe side is held, all three are the same.
struct Scenarios {
  JoinStats least, likely, most;
  JoinStats underestimated;               // the most that a hold is prepared for
  std::optional<JoinStats> whole_scan{};  // if a sample could be drawn, and is not yet
  bool sampled = false;
  bool exact = false;
  bool held_to_switch = false;  // the plan needed no hold, and this one was made for a switch away from it
};

Scenarios scenarios_of(const JoinEvidence& evidence, const SideStats& build, const std::optional<SideStats>& probe) {
  const ProbeBounds& bounds = evidence.probe_bounds;
  const auto with_rows = [&](double rows) {
    const SideStats supposed{.rows = rows, .bytes = rows * bounds.row_bytes};
    return JoinStats{.cluster = evidence.cluster,
                     .planned_sides = Sides{.build = build, .probe = probe.value_or(supposed)}};
  };
  auto least = static_cast<double>(bounds.least_rows);
  double most = std::max(least, bounds.most_rows ? static_cast<double>(*bounds.most_rows) : kCountlessRows);
  // A sample closes the bounds: both costs are linear in the probe's size, so a K-fold win survives a K-fold error.
  if (bounds.sampled_rows) least = most = std::clamp(*bounds.sampled_rows, least, most);
  Scenarios scenarios{.least = with_rows(least),
                      .likely = with_rows(std::clamp(bounds.estimated_rows, least, most)),
                      .most = with_rows(most),
                      .underestimated = with_rows(std::clamp(kUnderestimate * bounds.estimated_rows, least, most)),
                      .sampled = bounds.sampled_rows.has_value(),
                      .exact = probe.has_value()};
  if (bounds.source_rows && least < most) {
    scenarios.whole_scan = with_rows(std::clamp(static_cast<double>(*bounds.source_rows), least, most));
  }
  return scenarios;
}

bool moves_probe(const JoinPlan& plan) { return plan.motion == Motion::kRedistribute && !plan.probe_placed; }

double ms_of(Motion motion, const JoinPlan& plan, const JoinStats& stats) {
  const auto sides = stats.sides_for(plan);
  return sides ? cost_of(motion, plan, *sides, stats.cluster).ms() : 0;
}

void record_costs(const JoinStats& stats, Verdict& verdict) {
  const JoinPlan& plan = verdict.plan;
  verdict.broadcast_ms = ms_of(Motion::kBroadcast, plan, stats);
  verdict.redistribute_ms = plan.can_redistribute() ? ms_of(Motion::kRedistribute, plan, stats) : 0;
}

void run_motion_rule(const Policy& policy, const JoinStats& stats, Verdict& verdict) {
  if (policy.adaptive_policy == SwitchPolicy::kThreshold) {
    run(BroadcastThreshold{policy}, stats, verdict);
  } else {
    run(CostSwitch{policy}, stats, verdict);
  }
}

// The order matters. The rewrite excludes the rest; the sides fix what each motion costs; and only a redistribution
// has hot keys to split.
void adapt_exactly(const Policy& policy, const Scenarios& scenarios, Verdict& verdict) {
  const JoinStats& stats = scenarios.likely;
  run(FullOuterRewrite{policy}, stats, verdict);
  run(SwapSides{policy}, stats, verdict);
  record_costs(stats, verdict);
  Policy for_motion = policy;
  // Going back to the plan would waste the hold, so the dead zone does not favour it.
  if (scenarios.held_to_switch && !verdict.plan.swapped && !CostSwitch{policy}.apply(verdict.plan, stats)) {
    note(verdict, "the probe side was held for a switch, so the cheaper motion is taken");
    for_motion.switch_factor = 1;
  }
  run_motion_rule(for_motion, stats, verdict);
  run(SplitHotKeys{policy}, stats, verdict);
}

// Whether cost_switch fires at the likely probe size, and no size within the bounds makes that a real loss.
// Both costs are linear in the probe's size, so the least favourable size is at one end. A switch that holds the probe
// side is weighed again after the count, and risks only that hold.
bool switch_is_safe(const Policy& policy, const JoinPlan& plan, const Scenarios& scenarios) {
  const CostSwitch rule{policy};
  const auto switched = rule.apply(plan, scenarios.likely);
  const auto harmless = [&](const JoinStats& end) {
    const double loss = ms_of(switched->motion, plan, end) - ms_of(plan.motion, plan, end);
    return loss <= kBearableLoss * policy.switch_min_saving_ms;
  };
  return switched && harmless(scenarios.least) &&
         harmless(moves_probe(*switched) ? scenarios.underestimated : scenarios.most);
}

bool hold_is_bearable(const JoinPlan& plan, const JoinStats& stats) {
  const Sides sides = stats.sides_for(plan).value_or(Sides{});
  const Cost planned = cost_of(plan.motion, plan, sides, stats.cluster);
  return hold_ms(sides.probe, stats.cluster) - planned.hold_ms <= kBearableHold * planned.ms();
}

// Whether cost_switch fires at one of these sizes, and saves more than `price` and the stage that it takes to find out.
bool may_save(const Policy& policy, const JoinPlan& plan, std::initializer_list<const JoinStats*> sizes, double price) {
  // A probe side that is to move takes a stage anyway, and a switch would spare it.
  if (!moves_probe(plan)) price += kSavingPerStage * policy.switch_min_saving_ms;
  return std::ranges::any_of(sizes, [&](const JoinStats* stats) {
    const auto switched = CostSwitch{policy}.apply(plan, *stats);
    return switched && ms_of(plan.motion, plan, *stats) - ms_of(switched->motion, plan, *stats) > price;
  });
}

// Whether cost_switch could fire within the bounds and save over K times what the hold is likely to cost, while a hold
// in vain would hardly show.
bool count_may_pay(const Policy& policy, const JoinPlan& plan, const Scenarios& scenarios) {
  if (!hold_is_bearable(plan, scenarios.underestimated)) return false;
  const auto likely = scenarios.likely.sides_for(plan);
  const double price = likely ? policy.switch_factor * hold_ms(likely->probe, scenarios.likely.cluster) : 0;
  return may_save(policy, plan, {&scenarios.least, &scenarios.likely, &scenarios.most}, price);
}

bool sample_may_pay(const Policy& policy, const JoinPlan& plan, const Scenarios& scenarios) {
  return scenarios.whole_scan &&
         may_save(policy, plan, {&scenarios.least, &scenarios.likely, &*scenarios.whole_scan}, /*price=*/0);
}

void hold_first(Verdict& verdict, const std::string& why) {
  verdict.hold_probe_first = true;
  note(verdict, "the probe side is counted first, as " + why);
}

void adapt_within_bounds(const Policy& policy, const Scenarios& scenarios, Verdict& verdict) {
  const JoinPlan planned = verdict.plan;
  record_costs(scenarios.likely, verdict);
  // On one segment a hold buys nothing but the swap, so it takes proof.
  const JoinStats& for_swap = planned.motion == Motion::kLocal ? scenarios.most : scenarios.likely;
  if (SwapSides{policy}.apply(planned, for_swap)) hold_first(verdict, "it may be much the smaller");
  if (FullOuterRewrite{policy}.could_apply(planned, scenarios.least)) {
    hold_first(verdict, "the full join may be small enough to rewrite");
  } else {
    note(verdict, FullOuterRewrite{policy}.explain(planned, scenarios.least));
  }

  const bool probe_matters = planned.keyed && policy.adaptive_policy == SwitchPolicy::kCost;
  if (!probe_matters || switch_is_safe(policy, planned, scenarios)) {
    run_motion_rule(policy, scenarios.likely, verdict);
    return;
  }
  note(verdict, CostSwitch{policy}.explain(planned, scenarios.likely));
  verdict.sample_probe_first = sample_may_pay(policy, planned, scenarios);
  if (count_may_pay(policy, planned, scenarios)) {
    hold_first(verdict, "its size decides the motion");
  } else if (CostSwitch{policy}.apply(planned, scenarios.likely)) {
    note(verdict, "that rests on an estimate, and counting the probe side would cost too much");
  }
}

Verdict opening(const JoinPlan& plan, const Scenarios& scenarios) {
  Verdict verdict{.plan = plan};
  if (const auto& sides = scenarios.likely.planned_sides) {
    note(verdict, rows_text(sides->build.rows) + " build rows (" + bytes_text(sides->build.bytes) + ") and " +
                      (scenarios.exact ? "" : "about ") + rows_text(sides->probe.rows) + " probe rows" +
                      (scenarios.sampled && !scenarios.exact ? ", by a sample" : ""));
  }
  return verdict;
}

// The steps that change no strategy, and so are taken whether or not adaptive_join is on.
void finish(const Policy& policy, const Scenarios& scenarios, Verdict& verdict) {
  run(UnevenProbe{policy}, scenarios.likely, verdict);
  if (!scenarios.exact && UnevenProbe{policy}.worth_a_hold(verdict.plan, scenarios.likely)) {
    hold_first(verdict, "it may lie unevenly");
  }
  run(SizePartitions{policy}, scenarios.likely, verdict, /*listed=*/false);
}

Verdict adapted(Policy policy, const JoinPlan& plan, const Scenarios& scenarios) {
  policy.adaptive_join = true;
  Verdict verdict = opening(plan, scenarios);
  if (scenarios.exact) {
    adapt_exactly(policy, scenarios, verdict);
  } else {
    adapt_within_bounds(policy, scenarios, verdict);
  }
  finish(policy, scenarios, verdict);
  // A hold that the plan does not need may be in vain.
  verdict.sample_probe_first |=
      scenarios.whole_scan && !moves_probe(plan) && (verdict.hold_probe_first || moves_probe(verdict.plan));
  return verdict;
}

std::string changes_text(const JoinPlan& from, const Verdict& to) {
  std::string text;
  const auto add = [&](bool happened, const std::string& change) {
    if (happened) text += (text.empty() ? "" : ", ") + change;
  };
  const JoinPlan& plan = to.plan;
  add(plan.rewrite, "rewrite the full join");
  add(plan.swapped != from.swapped, "swap the sides");
  add(plan.motion != from.motion,
      "switch from " + std::string(name(from.motion)) + " to " + std::string(name(plan.motion)));
  add(!plan.hot_keys.empty(), "split " + std::to_string(plan.hot_keys.size()) + " of its keys");
  add(plan.deal_nulls, "deal the NULL keys");
  add(plan.deal_probe && !from.deal_probe, "deal the probe side");
  for (const std::string& rule : to.rules) text += " [" + rule + "]";
  return text;
}

Verdict unadapted(const Policy& policy, const JoinPlan& plan, const Scenarios& scenarios) {
  Verdict verdict = opening(plan, scenarios);
  record_costs(scenarios.likely, verdict);
  note(verdict, "adaptive_join is off");
  if (plan.motion != Motion::kLocal && plan.can_redistribute()) {
    note(verdict, "broadcast " + time_text(verdict.broadcast_ms) + " against redistribute " +
                      time_text(verdict.redistribute_ms));
  }
  finish(policy, scenarios, verdict);

  const Verdict otherwise = adapted(policy, plan, scenarios);
  std::string changes = changes_text(verdict.plan, otherwise);
  if (changes.empty() && otherwise.hold_probe_first && !verdict.hold_probe_first) changes = "count the probe side";
  if (!changes.empty()) verdict.would_change = changes + ": " + otherwise.reason;
  return verdict;
}

Verdict weigh(const Policy& policy, const JoinEvidence& evidence) {
  JoinPlan plan = evidence.plan;
  if (plan.streaming) return {.plan = plan, .reason = "the plan is streaming, so it stands"};
  const auto build = observe(evidence.build);
  const auto probe = observe(evidence.probe_held ? evidence.probe : nullptr);
  if (!build) return {.plan = plan, .reason = "a summary of the build side was lost, so the plan stands"};
  if (evidence.probe_held && !probe) {
    return {.plan = plan, .reason = "a summary of the probe side was lost, so the plan stands"};
  }
  // The cost of a redistribution depends on whether its skew can be levelled.
  plan.may_split = plan.may_split && policy.skew_join;
  Scenarios scenarios = scenarios_of(evidence, *build, probe);
  scenarios.held_to_switch = probe && plan.keyed && !moves_probe(plan) &&
                             policy.adaptive_policy == SwitchPolicy::kCost &&
                             switch_is_safe(policy, plan, scenarios_of(evidence, *build, std::nullopt));
  return policy.adaptive_join ? adapted(policy, plan, scenarios) : unadapted(policy, plan, scenarios);
}

}  // namespace

Verdict decide(const Policy& policy, const JoinEvidence& evidence) {
  Verdict verdict = weigh(policy, evidence);
  verdict.hold_probe_first = !evidence.probe_held && (verdict.hold_probe_first || moves_probe(verdict.plan));
  return verdict;
}

}  // namespace merganser::adapt
