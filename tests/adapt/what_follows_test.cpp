// The rules that weigh what comes after a join.
#include <gmock/gmock.h>

#include "adapt/cost_switch.h"
#include "adapt/group_by_key.h"

namespace merganser::adapt {
namespace {

TEST(LaterMotion, TurnsABroadcastIntoARedistributionThatServesTheNextOperator) {
  const JoinStats stats{
      .cluster = {.segments = 8},
      .planned_sides = Sides{.build = {.rows = 2e6, .bytes = 3.2e7}, .probe = {.rows = 2e7, .bytes = 3.2e8}}};
  const CostSwitch rule{{.adaptive_join = true}};
  JoinPlan plan;
  EXPECT_FALSE(rule.apply(plan, stats));
  plan.later_motion = {.row_bytes = 100, .moves_groups = true};
  EXPECT_EQ(rule.apply(plan, stats).value_or(plan).motion, Motion::kRedistribute);
  EXPECT_THAT(rule.explain(plan, stats), testing::HasSubstr("with the next motion"));
}

TEST(GroupByKey, PaysForWideColumnsAndMostUnderALimit) {
  const auto pays = [](const KeyGrouping& grouping) { return group_by_key({}, grouping, {}).pays; };
  EXPECT_TRUE(pays({.input_rows = 1e6, .fetched_bytes = 100, .grouped_rows = 1e7}));
  EXPECT_FALSE(pays({.input_rows = 1e6, .fetched_bytes = 30, .grouped_rows = 1e6}));
  EXPECT_TRUE(pays({.input_rows = 1e6, .fetched_bytes = 30, .grouped_rows = 1e6, .first_rows = 10}));
  EXPECT_FALSE(pays({.input_rows = 100, .fetched_bytes = 100, .grouped_rows = 1000, .first_rows = 10}));
}

}  // namespace
}  // namespace merganser::adapt
