#include "adapt/cost_switch.h"

#include "adapt/cost_model.h"
#include "adapt/demotion.h"
#include "adapt/figures.h"

namespace merganser::adapt {
namespace {

bool too_large_to_copy(const SideStats& build, const Policy& policy, const Cluster& cluster) {
  return table_bytes(build) > static_cast<double>(cluster.table_memory) ||
         build.bytes > static_cast<double>(policy.target_partition_bytes);
}

Motion other_than(Motion motion) { return motion == Motion::kBroadcast ? Motion::kRedistribute : Motion::kBroadcast; }

// Why the plan stands, or nothing if it should not.
std::optional<std::string> objection(const Policy& policy, const JoinPlan& plan, const Sides& sides,
                                     const Cluster& cluster) {
  const Cost planned = cost_of(plan.motion, plan, sides, cluster);
  const Cost other = cost_of(other_than(plan.motion), plan, sides, cluster);
  if (planned.ms() <= other.ms()) {
    return "the plan is the cheaper";
  }
  if (planned.ms() <= policy.switch_factor * other.ms()) {
    return "within the dead zone of " + ratio_text(policy.switch_factor);
  }
  // A broadcast does at most about N times the work, so a wider gap on two segments is within the model's error.
  if (plan.motion == Motion::kBroadcast && cluster.segments <= 2 && !planned.spills()) {
    return "on two segments only a spill justifies a demotion";
  }
  if (!worth_switching(policy, planned.ms() - other.ms(), planned.bytes_moved - other.bytes_moved)) {
    return "the saving is too small to switch for";
  }
  return std::nullopt;
}

std::string cost_text(Motion motion, const JoinPlan& plan, const Sides& sides, const Cluster& cluster) {
  const Cost cost = cost_of(motion, plan, sides, cluster);
  return std::string(name(motion)) + " " + time_text(cost.ms()) + (cost.spills() ? " with a spill" : "") +
         (cost.later_ms > 0 ? " with the next motion" : "");
}

}  // namespace

std::optional<JoinPlan> CostSwitch::apply(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || plan.motion == Motion::kLocal || plan.rewrite) {
    return std::nullopt;
  }
  if (!plan.keyed) {
    const bool demote = plan.motion == Motion::kBroadcast && too_large_to_copy(sides->build, policy, stats.cluster);
    return demote ? demoted(plan, sides->build.bytes) : std::nullopt;
  }
  if (!plan.can_redistribute() || objection(policy, plan, *sides, stats.cluster)) {
    return std::nullopt;
  }
  return plan.motion == Motion::kBroadcast ? demoted(plan, sides->build.bytes) : promoted(plan);
}

std::string CostSwitch::explain(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || plan.motion == Motion::kLocal || plan.rewrite) {
    return {};
  }
  const Cluster& cluster = stats.cluster;
  if (!plan.keyed) {
    return "no key, and a copy of " + bytes_text(sides->build.bytes) +
           (too_large_to_copy(sides->build, policy, cluster) ? " is too large for one pass" : " fits in one pass");
  }
  const std::string planned = cost_text(plan.motion, plan, *sides, cluster);
  if (!plan.can_redistribute()) {
    return planned + ", and this join cannot be redistributed";
  }
  const auto stands = objection(policy, plan, *sides, cluster);
  return planned + " against " + cost_text(other_than(plan.motion), plan, *sides, cluster) +
         (stands ? ": " + *stands : "");
}

}  // namespace merganser::adapt
