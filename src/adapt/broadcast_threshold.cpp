#include "adapt/broadcast_threshold.h"

#include "adapt/demotion.h"
#include "adapt/figures.h"

namespace merganser::adapt {

std::optional<JoinPlan> BroadcastThreshold::apply(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || plan.rewrite) {
    return std::nullopt;
  }
  const bool small = sides->build.bytes <= static_cast<double>(policy.max_broadcast_bytes);
  if (small && (plan.motion == Motion::kRedistribute || plan.motion == Motion::kRoundRobin)) {
    return promoted(plan);
  }
  if (!small && plan.motion == Motion::kBroadcast) {
    return demoted(plan, sides->build.bytes);
  }
  return std::nullopt;
}

std::string BroadcastThreshold::explain(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || plan.motion == Motion::kLocal || plan.rewrite) {
    return {};
  }
  const auto limit = static_cast<double>(policy.max_broadcast_bytes);
  return "a build side of " + bytes_text(sides->build.bytes) +
         (sides->build.bytes <= limit ? " is within" : " is over") + " the broadcast limit of " + bytes_text(limit);
}

}  // namespace merganser::adapt
