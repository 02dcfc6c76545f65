#include "adapt/decide.h"

#include "adapt/decision/phases.h"
#include "adapt/decision/rule_list.h"
#include "adapt/figures.h"

namespace merganser::adapt {
namespace {

template <class Phase>
Verdict opening(const JoinPlan& plan, const Phase& phase) {
  const SideStats& build = phase.stats().planned_sides->build;
  return {
      .plan = plan,
      .reason = rows_text(build.rows) + " build rows (" + bytes_text(build.bytes) + ") and " + phase.probe_rows_text()};
}

template <class Phase>
Verdict adapted(Policy policy, const JoinPlan& plan, const Phase& phase) {
  policy.adaptive_join = true;
  Verdict verdict = opening(plan, phase);
  phase.change_strategy(policy, verdict);
  phase.settle_routing(policy, verdict);
  verdict.sample_probe_first |= phase.can_spare_hold(plan, verdict);
  return verdict;
}

std::string changes_text(const JoinPlan& from, const Verdict& to) {
  std::string text;
  const auto add = [&](bool happened, const std::string& change) {
    if (happened) {
      text += (text.empty() ? "" : ", ") + change;
    }
  };
  const JoinPlan& plan = to.plan;
  add(plan.rewrite, "rewrite the full join");
  add(plan.swapped != from.swapped, "swap the sides");
  add(plan.motion != from.motion,
      "switch from " + std::string(name(from.motion)) + " to " + std::string(name(plan.motion)));
  add(!plan.hot_keys.empty(), "split " + std::to_string(plan.hot_keys.size()) + " of its keys");
  add(plan.deal_nulls, "deal the NULL keys");
  add(plan.deal_probe && !from.deal_probe, "deal the probe side");
  for (const std::string& rule : to.rules) {
    text += " [" + rule + "]";
  }
  return text;
}

template <class Phase>
Verdict unadapted(const Policy& policy, const JoinPlan& plan, const Phase& phase) {
  Verdict verdict = opening(plan, phase);
  record_costs(phase.stats(), verdict);
  add_reason(verdict, "adaptive_join is off");
  if (plan.motion != Motion::kLocal && plan.can_redistribute()) {
    add_reason(verdict, "broadcast " + time_text(verdict.broadcast_ms) + " against redistribute " +
                            time_text(verdict.redistribute_ms));
  }
  phase.settle_routing(policy, verdict);

  const Verdict otherwise = adapted(policy, plan, phase);
  std::string changes = changes_text(verdict.plan, otherwise);
  if (changes.empty() && otherwise.hold_probe_first && !verdict.hold_probe_first) {
    changes = "count the probe side";
  }
  if (!changes.empty()) {
    verdict.would_change = changes + ": " + otherwise.reason;
  }
  return verdict;
}

Verdict weigh(const Policy& policy, const JoinEvidence& evidence) {
  JoinPlan plan = evidence.plan;
  if (plan.streaming) {
    return {.plan = plan, .reason = "the plan is streaming, so it stands"};
  }
  const auto build = observe(evidence.build);
  const auto probe = observe(evidence.probe_held ? evidence.probe : nullptr);
  if (!build) {
    return {.plan = plan, .reason = "a summary of the build side was lost, so the plan stands"};
  }
  if (evidence.probe_held && !probe) {
    return {.plan = plan, .reason = "a summary of the probe side was lost, so the plan stands"};
  }
  // The cost of a redistribution depends on whether its skew can be levelled.
  plan.may_split = plan.may_split && policy.skew_join;
  const auto verdict_in = [&](const auto& phase) {
    return policy.adaptive_join ? adapted(policy, plan, phase) : unadapted(policy, plan, phase);
  };
  const UncountedProbe uncounted(evidence, *build);
  return probe ? verdict_in(CountedProbe(policy, plan, uncounted, *probe)) : verdict_in(uncounted);
}

}  // namespace

Verdict decide(const Policy& policy, const JoinEvidence& evidence) {
  Verdict verdict = weigh(policy, evidence);
  verdict.hold_probe_first = !evidence.probe_held && (verdict.hold_probe_first || moves_probe(verdict.plan));
  return verdict;
}

}  // namespace merganser::adapt
