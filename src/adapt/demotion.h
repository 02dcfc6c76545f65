// Demotion turns a broadcast into another motion when its build side is too large. Promotion is the reverse.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "adapt/join_plan.h"

namespace merganser::adapt {

inline std::uint32_t round_robin_passes(double build_bytes) {
  constexpr double kPassBytes = 128.0 * (1U << 20);
  return static_cast<std::uint32_t>(std::clamp(std::ceil(build_bytes / kPassBytes), 2.0, 64.0));
}

// A join with keys is demoted to a redistribution, and a join without keys goes round-robin, in passes. Returns nothing
// for a join that has keys but may not be redistributed.
inline std::optional<JoinPlan> demoted(JoinPlan plan, double build_bytes) {
  if (plan.keyed && !plan.may_redistribute) {
    return std::nullopt;
  }
  plan.motion = plan.keyed ? Motion::kRedistribute : Motion::kRoundRobin;
  plan.passes = plan.keyed ? 1 : round_robin_passes(build_bytes);
  return plan;
}

inline JoinPlan promoted(JoinPlan plan) {
  plan.motion = Motion::kBroadcast;
  plan.passes = 1;
  return plan;
}

}  // namespace merganser::adapt
