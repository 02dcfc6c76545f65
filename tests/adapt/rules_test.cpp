#include <gmock/gmock.h>

#include "adapt/broadcast_threshold.h"
#include "adapt/cost_model.h"
#include "adapt/cost_switch.h"
#include "adapt/full_outer_rewrite.h"
#include "adapt/pictures.h"
#include "adapt/size_partitions.h"
#include "adapt/split_hot_keys.h"
#include "adapt/static_planner.h"
#include "adapt/swap_sides.h"

namespace merganser::adapt {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Policy kAnySize{.switch_min_saving_ms = 0};
const JoinPlan kBroadcast{.motion = Motion::kBroadcast};
const JoinPlan kRedistribute{.motion = Motion::kRedistribute};
const JoinPlan kKeylessFull{.type = JoinType::kFull, .keyed = false};

FoldedSummary rows(std::uint64_t count, int segments = 8) { return sized(count, count * 12, segments); }

template <class Rule>
std::optional<JoinPlan> run(const Rule& rule, const JoinPlan& plan, const FoldedSummary& build,
                            const FoldedSummary& probe, Cluster cluster = {.segments = 8}) {
  return rule.apply(plan, stats_of(build, probe, cluster));
}

TEST(StaticPlanner, LinearBroadcastsAboveItsCrossover) {
  EXPECT_EQ(plan_motion(StaticPlanner::kLinear, {}, {.build = 100, .probe = 350}, 8), Motion::kRedistribute);
  EXPECT_EQ(plan_motion(StaticPlanner::kLinear, {}, {.build = 100, .probe = 351}, 8), Motion::kBroadcast);
  EXPECT_EQ(plan_motion(StaticPlanner::kLinear, {.probe_placed = true}, {.build = 1, .probe = 1e9}, 8),
            Motion::kRedistribute);
}

TEST(StaticPlanner, ThresholdBroadcastsUpTo100000Rows) {
  EXPECT_EQ(plan_motion(StaticPlanner::kThreshold, {}, {.build = 100'000}, 8), Motion::kBroadcast);
  EXPECT_EQ(plan_motion(StaticPlanner::kThreshold, {}, {.build = 100'001, .probe = 1e9}, 8), Motion::kRedistribute);
}

TEST(StaticPlanner, ForcesAMotionOnlyWhereItIsRight) {
  EXPECT_EQ(plan_motion(StaticPlanner::kBroadcast, {}, {.build = 1e9}, 8), Motion::kBroadcast);
  EXPECT_EQ(plan_motion(StaticPlanner::kRedistribute, {}, {.probe = 1e9}, 8), Motion::kRedistribute);
  EXPECT_EQ(plan_motion(StaticPlanner::kRedistribute, {.keyed = false}, {}, 8), Motion::kBroadcast);
  EXPECT_EQ(plan_motion(StaticPlanner::kRedistribute, {}, {}, 1), Motion::kLocal);
}

template <class Rule>
void expect_acts_once_and_only_with_stats(std::string_view name, JoinPlan plan, const JoinStats& stats) {
  SCOPED_TRACE(name);
  const Rule rule{kAnySize};
  EXPECT_EQ(Rule::kName, name);
  const auto changed = rule.apply(plan, stats);
  ASSERT_TRUE(changed);
  EXPECT_NE(changed, plan);
  EXPECT_EQ(rule.apply(plan, stats), changed);
  EXPECT_FALSE(rule.apply(changed.value(), stats));
  EXPECT_FALSE(rule.apply(plan, JoinStats{.cluster = stats.cluster}));
  plan.streaming = true;
  EXPECT_FALSE(rule.apply(plan, stats));
}

TEST(Rules, HaveStableNamesAndDeclineEmptyStatsStreamingPlansAndNoChange) {
  const FoldedSummary large = rows(100'000'000);
  const FoldedSummary small = rows(100);
  const FoldedSummary hot = sketched({.rows_by_key = {100'000, 10, 10}}, 8, 1);
  const FoldedSummary unique = sketched({.rows_by_key = {1, 1, 1}, .sample_weight = 1}, 8, 2);
  expect_acts_once_and_only_with_stats<CostSwitch>("cost_switch", kBroadcast, stats_of(large, small));
  expect_acts_once_and_only_with_stats<BroadcastThreshold>("broadcast_threshold", kBroadcast, stats_of(large, small));
  expect_acts_once_and_only_with_stats<SwapSides>("swap_sides", kBroadcast, stats_of(large, small));
  expect_acts_once_and_only_with_stats<SplitHotKeys>("split_hot_keys", kRedistribute, stats_of(unique, hot));
  expect_acts_once_and_only_with_stats<SizePartitions>("size_partitions", kBroadcast, stats_of(large, small));
  expect_acts_once_and_only_with_stats<FullOuterRewrite>("full_outer_rewrite", kKeylessFull, stats_of(small, small));
}

TEST(Rules, ObserveTheSumOfWireBytesOrElseOfMemoryBytes) {
  const auto observed = [](Sizes one, const Sizes& other) {
    one.fold(other);
    FoldedSummary picture;
    picture.total.add(one);
    return observe(&picture).value().bytes;
  };
  EXPECT_EQ(observed({.wire_bytes = 3, .memory_bytes = 30}, {.wire_bytes = 4, .memory_bytes = 40}), 7);
  EXPECT_EQ(observed({.memory_bytes = 30}, {.memory_bytes = 40}), 70);
}

TEST(CostSwitch, ActsExactlyOutsideTheDeadZoneInBothDirections) {
  const FoldedSummary build = rows(2'000'000);
  std::vector<int> zones;
  for (std::uint64_t probe_rows = 1000; probe_rows < 10'000'000'000; probe_rows += probe_rows / 4) {
    const FoldedSummary probe = rows(probe_rows);
    const JoinStats stats = stats_of(build, probe, {.segments = 8, .link_bandwidth = 1e8});
    const double ratio = cost_of(Motion::kBroadcast, {}, stats.planned_sides.value(), stats.cluster).ms() /
                         cost_of(Motion::kRedistribute, {}, stats.planned_sides.value(), stats.cluster).ms();
    const CostSwitch rule{{.switch_factor = 3}};
    const bool demoted = rule.apply(kBroadcast, stats).has_value();
    const bool promoted = rule.apply(kRedistribute, stats).has_value();
    EXPECT_EQ(demoted, ratio > 3);
    EXPECT_EQ(promoted, 1 / ratio > 3);
    const int zone = static_cast<int>(promoted) - static_cast<int>(demoted);
    if (zones.empty() || zones.back() != zone) {
      zones.push_back(zone);
    }
  }
  EXPECT_THAT(zones, ElementsAre(-1, 0, 1));
}

TEST(CostSwitch, NeedsASavingAboveSInTimeOrInBytes) {
  const FoldedSummary side = rows(200'000);  // saves about 4 ms and 12 MB
  EXPECT_FALSE(run(CostSwitch{}, kBroadcast, side, side));
  EXPECT_THAT(CostSwitch{}.explain(kBroadcast, stats_of(side, side)), HasSubstr("too small"));
  EXPECT_TRUE(run(CostSwitch{{.switch_min_saving_ms = 2}}, kBroadcast, side, side));
  EXPECT_TRUE(run(CostSwitch{{.switch_min_saving_bytes = kMiB}}, kBroadcast, side, side));
}

TEST(CostSwitch, NeedsASavingAboveTheCostOfSwitchingUnlessSIsZero) {
  EXPECT_FALSE(run(CostSwitch{{.switch_min_saving_bytes = 0}}, kBroadcast, rows(16), rows(16)));
  EXPECT_TRUE(run(CostSwitch{kAnySize}, kBroadcast, rows(16), rows(16)));
  EXPECT_TRUE(run(CostSwitch{kAnySize}, kRedistribute, rows(1), rows(1000), {.segments = 8, .link_bandwidth = 1e9}));
}

TEST(CostSwitch, DemotesOnTwoSegmentsOnlyForASpill) {
  const FoldedSummary build = rows(10'000'000, 2);
  for (const bool placed : {false, true}) {
    const JoinPlan plan{.probe_placed = placed, .build_placed = placed};
    for (const std::uint64_t probe_rows : {0U, 10'000'000U}) {
      const FoldedSummary probe = rows(probe_rows, 2);
      EXPECT_FALSE(run(CostSwitch{kAnySize}, plan, build, probe, {.segments = 2}));
      EXPECT_TRUE(run(CostSwitch{}, plan, build, probe, {.segments = 2, .table_memory = 200 * kMiB}));
    }
  }
}

TEST(CostSwitch, LeavesAJoinThatMayNotBeRedistributed) {
  EXPECT_FALSE(run(CostSwitch{}, {.may_redistribute = false}, rows(100'000'000), rows(10)));
}

TEST(CostSwitch, CutsAKeylessCopyThatIsOverTheTargetOrDoesNotFit) {
  const JoinPlan keyless{.keyed = false};
  EXPECT_FALSE(run(CostSwitch{}, keyless, sized(10, 128 * kMiB), rows(10)));
  EXPECT_EQ(run(CostSwitch{}, keyless, sized(10, (128 * kMiB) + 1), rows(10)).value().motion, Motion::kRoundRobin);
  EXPECT_TRUE(run(CostSwitch{}, keyless, sized(10, 2 * kMiB), rows(10), {.segments = 8, .table_memory = kMiB}));
}

TEST(CostModel, ChargesWireReceiveBuildAndProbeToTheBusiestSegment) {
  const Sides sides{.build = {.rows = 1e5, .bytes = 4e6}, .probe = {.rows = 8e6, .bytes = 8e7}};
  const Cost cost = cost_of(Motion::kBroadcast, {}, sides, {.segments = 4, .threads = 2, .link_bandwidth = 1e9});
  EXPECT_DOUBLE_EQ(cost.wire_ms, 3);
  EXPECT_DOUBLE_EQ(cost.receive_ms, 3 * CostConstants{}.receive_ns_per_byte / 2);
  EXPECT_DOUBLE_EQ(cost.build_ms,
                   ((0.1 * CostConstants{}.build_ns_per_row) + (4 * CostConstants{}.build_ns_per_byte)) / 2);
  EXPECT_DOUBLE_EQ(cost.probe_ms, CostConstants{}.cached_probe_ns);
  EXPECT_DOUBLE_EQ(cost.ms(), cost.wire_ms + cost.receive_ms + cost.build_ms + cost.probe_ms);
  EXPECT_DOUBLE_EQ(cost.bytes_moved, 12e6);
}

TEST(CostModel, ProbesSlowerOutOfCache) {
  const auto probe_ms = [](double build_rows) {
    return cost_of(Motion::kLocal, {}, {.build = {.rows = build_rows}, .probe = {.rows = 1e6}}, {}).probe_ms;
  };
  EXPECT_DOUBLE_EQ(probe_ms(1000), CostConstants{}.cached_probe_ns);
  EXPECT_NEAR(probe_ms(5e7), CostConstants{}.uncached_probe_ns, 0.1);
}

TEST(CostModel, MakesABroadcastAtMostAboutNTimesARedistribution) {
  for (const int segments : {2, 8, 48}) {
    const Sides sides{.build = {.rows = 1e7, .bytes = 1e8}, .probe = {}};
    const Cluster cluster{.segments = segments};
    EXPECT_NEAR(cost_of(Motion::kBroadcast, {}, sides, cluster).ms(),
                segments * cost_of(Motion::kRedistribute, {}, sides, cluster).ms(), 1e-6);
  }
}

TEST(BroadcastThreshold, PromotesAtTheLimitAndDemotesAboveIt) {
  const BroadcastThreshold rule{};
  const FoldedSummary at = sized(10, 64 * kMiB);
  const FoldedSummary over = sized(10, (64 * kMiB) + 1);
  const JoinPlan round_robin{.keyed = false, .motion = Motion::kRoundRobin, .passes = 2};
  EXPECT_EQ(run(rule, kRedistribute, at, at), kBroadcast);
  EXPECT_EQ(run(rule, round_robin, at, at), JoinPlan{.keyed = false});
  EXPECT_FALSE(run(rule, kBroadcast, at, at));
  EXPECT_FALSE(run(rule, kRedistribute, over, at));
  EXPECT_EQ(run(rule, kBroadcast, over, at), kRedistribute);
}

TEST(BroadcastThreshold, DemotesAKeylessJoinToBetween2And64Passes) {
  const auto passes = [](std::uint64_t bytes) {
    return run(BroadcastThreshold{}, {.keyed = false}, sized(10, bytes), rows(1)).value().passes;
  };
  EXPECT_EQ(passes(65 * kMiB), 2);
  EXPECT_EQ(passes(384 * kMiB), 3);
  EXPECT_EQ(passes((384 * kMiB) + 1), 4);
  EXPECT_EQ(passes(100'000 * kMiB), 64);
}

TEST(SwapSides, MirrorsAJoinWhoseProbeSideIsMuchSmaller) {
  const FoldedSummary large = rows(10'000'000);
  EXPECT_EQ(run(SwapSides{}, {.type = JoinType::kAnti, .probe_placed = true}, large, rows(1000)),
            (JoinPlan{.type = JoinType::kRightAnti, .build_placed = true, .swapped = true}));
  EXPECT_FALSE(run(SwapSides{}, kBroadcast, large, rows(5'000'000)));
  EXPECT_FALSE(run(SwapSides{}, {.type = JoinType::kMark}, large, rows(1000)));
  EXPECT_FALSE(run(SwapSides{}, {.may_swap = false}, large, rows(1000)));
  EXPECT_FALSE(run(SwapSides{}, kBroadcast, rows(1000), rows(10)));
  EXPECT_TRUE(run(SwapSides{kAnySize}, kBroadcast, rows(1000), rows(10)));
}

TEST(SizePartitions, GroupsBucketsUnderTheTargetAndTheMemoryLimit) {
  const std::vector<std::uint64_t> bytes{4, 6, 1, 0, 25, 0, 3, 3, 5};
  EXPECT_THAT(group_buckets(bytes, 10), ElementsAre(BucketRange{0, 2}, BucketRange{2, 4}, BucketRange{4, 6},
                                                    BucketRange{6, 8}, BucketRange{8, 9}));
  EXPECT_THAT(group_buckets(bytes, 100), ElementsAre(BucketRange{0, 9}));
  EXPECT_EQ(partition_limit({}, 1024 * kMiB), 128 * kMiB);
  EXPECT_EQ(partition_limit({}, 5 * kMiB), 5 * kMiB);
  EXPECT_EQ(run(SizePartitions{}, kBroadcast, sized(0, 1280 * kMiB), rows(1)).value().units, 10);
}

TEST(FullOuterRewrite, NeedsBothSidesWithinTheThreshold) {
  const FoldedSummary at = sized(10, 10'000'000);
  const FoldedSummary over = sized(10, 10'000'001);
  EXPECT_TRUE(run(FullOuterRewrite{}, kKeylessFull, at, at).value().rewrite);
  EXPECT_FALSE(run(FullOuterRewrite{}, kKeylessFull, over, at));
  EXPECT_FALSE(run(FullOuterRewrite{}, kKeylessFull, at, over));
  EXPECT_FALSE(run(FullOuterRewrite{{.full_outer_rewrite_threshold = -1}}, kKeylessFull, rows(0), rows(0)));
}

TEST(FullOuterRewrite, NeedsBothSizesKnown) {
  const FoldedSummary small = rows(10);
  JoinStats stats = stats_of(small, small);
  stats.planned_sides.value().probe.picture = nullptr;
  EXPECT_TRUE(FullOuterRewrite{}.could_apply(kKeylessFull, stats));
  EXPECT_FALSE(FullOuterRewrite{}.apply(kKeylessFull, stats));
}

TEST(FullOuterRewrite, LeavesOtherJoinsAndCostlySecondTests) {
  EXPECT_FALSE(run(FullOuterRewrite{}, {.type = JoinType::kFull}, rows(10), rows(10)));
  EXPECT_FALSE(run(FullOuterRewrite{}, {.type = JoinType::kLeft, .keyed = false}, rows(10), rows(10)));
  EXPECT_FALSE(run(FullOuterRewrite{}, kKeylessFull, rows(2000), rows(100'000)));
}

}  // namespace
}  // namespace merganser::adapt
