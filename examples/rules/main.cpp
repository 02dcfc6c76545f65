// Another engine has planned a broadcast, has counted both sides, and asks whether the plan should stand.
#include <exception>
#include <iostream>

#include "adapt/cost_switch.h"

int main() try {
  using namespace merganser::adapt;
  const JoinPlan planned{.type = JoinType::kInner, .motion = Motion::kBroadcast};
  const JoinStats stats{
      .cluster = {.segments = 16, .threads = 8},
      .planned_sides = Sides{.build = {.rows = 50e6, .bytes = 2e9}, .probe = {.rows = 60e6, .bytes = 3e9}}};

  const CostSwitch rule{.policy = {.adaptive_join = true}};
  const JoinPlan chosen = rule.apply(planned, stats).value_or(planned);
  std::cout << (chosen.motion == Motion::kBroadcast ? "broadcast" : "redistribute") << '\n'
            << rule.explain(planned, stats) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
