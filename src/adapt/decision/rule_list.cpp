#include "adapt/decision/rule_list.h"

#include "adapt/broadcast_threshold.h"
#include "adapt/cost_switch.h"
#include "adapt/full_outer_rewrite.h"
#include "adapt/size_partitions.h"
#include "adapt/split_hot_keys.h"
#include "adapt/swap_sides.h"
#include "adapt/uneven_probe.h"

namespace merganser::adapt {
namespace {

// The order matters. The rewrite excludes the other rules, the sides fix what each motion costs, and only a
// redistribution has hot keys to split.
void for_each_rule(const Policy& policy, const auto& visit) {
  visit(RuleStep::kShape, FullOuterRewrite{policy});
  visit(RuleStep::kShape, SwapSides{policy});
  if (policy.adaptive_policy == SwitchPolicy::kThreshold) {
    visit(RuleStep::kMotion, BroadcastThreshold{policy});
  } else {
    visit(RuleStep::kMotion, CostSwitch{policy});
  }
  visit(RuleStep::kSkew, SplitHotKeys{policy});
  visit(RuleStep::kRouting, UnevenProbe{policy});
  visit(RuleStep::kRouting, SizePartitions{policy});
}

}  // namespace

void run_rules(RuleStep step, const Policy& policy, const JoinStats& stats, Verdict& verdict) {
  for_each_rule(policy, [&]<class Rule>(RuleStep own_step, const Rule& rule) {
    if (own_step != step) {
      return;
    }
    add_reason(verdict, rule.explain(verdict.plan, stats));
    std::optional<JoinPlan> changed = rule.apply(verdict.plan, stats);
    if (!changed) {
      return;
    }
    verdict.plan = std::move(*changed);
    if constexpr (requires { Rule::kName; }) {
      if (step != RuleStep::kRouting) {
        verdict.rules.emplace_back(Rule::kName);
      }
    }
  });
}

void ask_rules_about_count(RuleStep step, const Policy& policy, const ProbeRange& range, Verdict& verdict) {
  for_each_rule(policy, [&](RuleStep own_step, const auto& rule) {
    if (own_step != step) {
      return;
    }
    if constexpr (requires { rule.why_count_probe(verdict.plan, range); }) {
      if (const auto why = rule.why_count_probe(verdict.plan, range)) {
        return count_probe_first(verdict, *why);
      }
    }
    if constexpr (requires { rule.explain_uncounted(verdict.plan, range); }) {
      add_reason(verdict, rule.explain_uncounted(verdict.plan, range));
    }
  });
}

void add_reason(Verdict& verdict, const std::string& text) {
  if (!text.empty()) {
    verdict.reason += (verdict.reason.empty() ? "" : "; ") + text;
  }
}

void count_probe_first(Verdict& verdict, const std::string& why) {
  verdict.hold_probe_first = true;
  add_reason(verdict, "the probe side is counted first, as " + why);
}

}  // namespace merganser::adapt
