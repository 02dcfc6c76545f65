#include "adapt/swap_sides.h"

#include <algorithm>

#include "adapt/cost_model.h"
#include "adapt/figures.h"

namespace merganser::adapt {
namespace {

bool probe_is_much_smaller(const Sides& sides) {
  return table_bytes(sides.probe) * SwapSides::kFactor < table_bytes(sides.build);
}

// The motion is chosen after the sides, so a swap is judged by the cheaper motion that it allows.
Cost cost_after_swap(const JoinPlan& plan, const Sides& sides, const Cluster& cluster) {
  const JoinPlan mirror = with_sides_swapped(plan);
  const Sides mirrored{.build = sides.probe, .probe = sides.build};
  Cost cost = std::ranges::min(cost_of(plan.motion, mirror, mirrored, cluster),
                               cost_of(Motion::kBroadcast, mirror, mirrored, cluster), {}, &Cost::ms);
  if (!sides.probe.held()) {
    cost.hold_ms += hold_ms(sides.probe, cluster);
  }
  return cost;
}

}  // namespace

std::optional<JoinPlan> SwapSides::apply(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || !plan.can_swap() || plan.rewrite || !probe_is_much_smaller(*sides)) {
    return std::nullopt;
  }
  const Cost before = cost_of(plan.motion, plan, *sides, stats.cluster);
  const Cost after = cost_after_swap(plan, *sides, stats.cluster);
  if (!worth_switching(policy, before.ms() - after.ms(), before.bytes_moved - after.bytes_moved)) {
    return std::nullopt;
  }
  // A probe row's many matches come out together, and so group in the cache. A swap scatters them.
  if (plan.feeds_grouping && before.ms() <= policy.switch_factor * after.ms()) {
    return std::nullopt;
  }
  return with_sides_swapped(plan);
}

std::string SwapSides::explain(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || !plan.can_swap() || plan.rewrite || !probe_is_much_smaller(*sides)) {
    return {};
  }
  return "the probe side is the smaller: " + time_text(cost_of(plan.motion, plan, *sides, stats.cluster).ms()) +
         " as planned against " + time_text(cost_after_swap(plan, *sides, stats.cluster).ms()) + " swapped" +
         (apply(plan, stats) ? "" : ", too small a saving");
}

std::optional<std::string> SwapSides::why_count_probe(const JoinPlan& plan, const ProbeRange& range) const {
  // On one segment a hold buys nothing but the swap, so the swap must pay even at the largest size.
  if (!apply(plan, plan.motion == Motion::kLocal ? range.most : range.likely)) {
    return std::nullopt;
  }
  return "it may be much the smaller";
}

}  // namespace merganser::adapt
