#include "adapt/full_outer_rewrite.h"

#include <algorithm>

#include "adapt/cost_model.h"
#include "adapt/figures.h"

namespace merganser::adapt {
namespace {

bool is_candidate(const JoinPlan& plan) {
  return plan.type == JoinType::kFull && !plan.keyed && plan.motion == Motion::kBroadcast && !plan.rewrite;
}

// Each branch broadcasts one of the sides, so the threshold policy's limit binds both.
double size_limit(const Policy& policy) {
  const auto threshold = static_cast<double>(policy.full_outer_rewrite_threshold);
  if (policy.adaptive_policy != SwitchPolicy::kThreshold) {
    return threshold;
  }
  return std::min(threshold, static_cast<double>(policy.max_broadcast_bytes));
}

// Why the native join runs, or nothing if the rewrite may.
std::optional<std::string> objection_to_rewrite(const Policy& policy, const Sides& sides, const Cluster& cluster) {
  if (policy.full_outer_rewrite_threshold < 0) {
    return "the rewrite is turned off";
  }
  // The width of rows that are not held is a guess, and must not rule the rewrite out.
  const double largest = std::max(sides.build.bytes, sides.probe.held() ? sides.probe.bytes : sides.probe.rows);
  if (largest > size_limit(policy)) {
    return "a side of " + rows_text(largest) + " bytes is over the rewrite's limit of " + rows_text(size_limit(policy));
  }
  const double second_test = pair_test_ms(sides, cluster);
  if (second_test > FullOuterRewrite::kMaxSecondTestMs) {
    return "the rewrite would take " + time_text(second_test) + " to test each pair again";
  }
  return std::nullopt;
}

}  // namespace

bool FullOuterRewrite::could_apply(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  return sides && is_candidate(plan) && !objection_to_rewrite(policy, *sides, stats.cluster);
}

std::optional<JoinPlan> FullOuterRewrite::apply(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || !sides->build.held() || !sides->probe.held() || !could_apply(plan, stats)) {
    return std::nullopt;
  }
  JoinPlan rewritten = plan;
  rewritten.rewrite = true;
  return rewritten;
}

std::string FullOuterRewrite::explain(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || !is_candidate(plan)) {
    return {};
  }
  if (const auto why = objection_to_rewrite(policy, *sides, stats.cluster)) {
    return "native full join: " + *why;
  }
  if (!sides->probe.held()) {
    return "the rewrite needs the probe side's size";
  }
  return "both sides are within the rewrite's limit of " + rows_text(size_limit(policy)) + " bytes";
}

std::optional<std::string> FullOuterRewrite::why_count_probe(const JoinPlan& plan, const ProbeRange& range) const {
  if (!could_apply(plan, range.least)) {
    return std::nullopt;
  }
  return "the full join may be small enough to rewrite";
}

std::string FullOuterRewrite::explain_uncounted(const JoinPlan& plan, const ProbeRange& range) const {
  return explain(plan, range.least);
}

}  // namespace merganser::adapt
