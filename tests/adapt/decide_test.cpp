#include "adapt/decide.h"

#include <gmock/gmock.h>

#include "adapt/pictures.h"

namespace merganser::adapt {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr Policy kAdaptive{.adaptive_join = true};

ProbeBounds exactly(std::uint64_t rows) {
  return {.estimated_rows = static_cast<double>(rows), .least_rows = rows, .most_rows = rows, .row_bytes = 12};
}

JoinEvidence with_probe(JoinEvidence evidence, const FoldedSummary* probe) {
  evidence.probe_held = true;
  evidence.probe = probe;
  return evidence;
}

class Decide : public ::testing::Test {
 protected:
  [[nodiscard]] JoinEvidence looks_small() const {
    return {.cluster = {.segments = 8},
            .build = &large_,
            .probe_bounds = {.estimated_rows = 1e7, .most_rows = 10'000'000, .row_bytes = 12}};
  }
  [[nodiscard]] JoinEvidence looks_large() const {
    return {.plan = {.motion = Motion::kRedistribute},
            .cluster = {.segments = 8},
            .build = &small_,
            .probe_bounds = exactly(40'000'000)};
  }
  [[nodiscard]] const FoldedSummary* logins() const { return &logins_; }
  [[nodiscard]] const FoldedSummary* small() const { return &small_; }

 private:
  FoldedSummary large_ = sized(3'600'000, std::uint64_t{3'600'000} * 37);
  FoldedSummary small_ = sized(1000, 12'000);
  FoldedSummary logins_ = sized(10'000'000, 120'000'000);
};

TEST_F(Decide, DemotesABroadcastThatLookedSmallOnAnyLink) {
  for (const double bandwidth : {1e7, 1e8, 4e9, 1e11}) {
    for (const int threads : {1, 16}) {
      JoinEvidence evidence = looks_small();
      evidence.cluster = {.segments = 8, .threads = threads, .link_bandwidth = bandwidth};
      EXPECT_TRUE(decide(kAdaptive, evidence).hold_probe_first);
      const Verdict verdict = decide(kAdaptive, with_probe(evidence, logins()));
      EXPECT_FALSE(verdict.hold_probe_first);
      EXPECT_EQ(verdict.plan.motion, Motion::kRedistribute) << verdict.reason;
      EXPECT_THAT(verdict.rules, ElementsAre("cost_switch"));
      EXPECT_GT(verdict.broadcast_ms, 2 * verdict.redistribute_ms);
    }
  }
}

TEST_F(Decide, DemotesInTheSafeCaseWithoutAHoldEvenWithNoUpperBound) {
  JoinEvidence evidence = looks_small();
  evidence.plan.probe_placed = true;
  evidence.probe_bounds.most_rows.reset();
  const Verdict verdict = decide(kAdaptive, evidence);
  EXPECT_FALSE(verdict.hold_probe_first);
  EXPECT_EQ(verdict.plan.motion, Motion::kRedistribute);
}

TEST_F(Decide, PromotesATinyBuildSideWithoutAHoldEvenWithNoLowerBound) {
  JoinEvidence evidence = looks_large();
  for (const std::uint64_t least : {40'000'000U, 0U}) {
    evidence.probe_bounds.least_rows = least;
    const Verdict verdict = decide(kAdaptive, evidence);
    EXPECT_FALSE(verdict.hold_probe_first);
    EXPECT_EQ(verdict.plan.motion, Motion::kBroadcast);
    EXPECT_THAT(verdict.rules, ElementsAre("cost_switch"));
  }
}

TEST_F(Decide, CountsTheProbeSideOnlyWhereAHoldInVainWouldHardlyShow) {
  JoinEvidence evidence = looks_small();
  evidence.probe_bounds = {.estimated_rows = 1e8, .row_bytes = 12};
  for (const auto& [bandwidth, counts] : {std::pair(1e7, true), std::pair(1e10, false)}) {
    evidence.cluster.link_bandwidth = bandwidth;
    const Verdict verdict = decide(kAdaptive, evidence);
    EXPECT_EQ(verdict.hold_probe_first, counts) << verdict.reason;
    EXPECT_EQ(verdict.plan.motion, Motion::kBroadcast);
  }
}

TEST_F(Decide, TakesADemotionBackOnlyIfTheCountMakesThePlanTheCheaper) {
  JoinEvidence evidence = looks_small();
  evidence.probe_bounds.most_rows.reset();
  const Verdict first = decide(kAdaptive, evidence);
  EXPECT_TRUE(first.hold_probe_first);
  EXPECT_EQ(first.plan.motion, Motion::kRedistribute);

  const FoldedSummary larger = sized(100'000'000, 1'200'000'000);
  const Verdict close = decide(kAdaptive, with_probe(evidence, &larger));
  EXPECT_LT(close.broadcast_ms, 2 * close.redistribute_ms);
  EXPECT_EQ(close.plan.motion, Motion::kRedistribute);
  EXPECT_EQ(decide({.adaptive_join = true, .switch_factor = 50}, with_probe(evidence, &larger)).plan, evidence.plan);

  const FoldedSummary huge = sized(1'000'000'000, 12'000'000'000);
  const Verdict second = decide(kAdaptive, with_probe(evidence, &huge));
  EXPECT_EQ(second.plan.motion, Motion::kBroadcast);
  EXPECT_THAT(second.rules, IsEmpty());
}

TEST_F(Decide, KeepsThePlanWhenTheHoldWouldCostMoreThanItCouldSave) {
  JoinEvidence evidence = looks_small();
  evidence.probe_bounds = {.estimated_rows = 1e9, .row_bytes = 12};
  const Verdict verdict = decide(kAdaptive, evidence);
  EXPECT_FALSE(verdict.hold_probe_first);
  EXPECT_EQ(verdict.plan, evidence.plan);
  EXPECT_THAT(verdict.reason, HasSubstr("3,600,000 build rows"));
  EXPECT_THAT(verdict.reason, HasSubstr("against redistribute"));
}

TEST_F(Decide, PromotesOnASampleWhereTheBoundsWouldNotAllowIt) {
  const FoldedSummary middling = sized(500'000, 6'000'000);
  JoinEvidence evidence = looks_large();
  evidence.build = &middling;
  evidence.probe_bounds = {.estimated_rows = 1e6, .most_rows = 400'000'000, .row_bytes = 12};
  EXPECT_FALSE(decide(kAdaptive, evidence).sample_probe_first);
  evidence.probe_bounds.source_rows = 400'000'000;
  EXPECT_TRUE(decide(kAdaptive, evidence).sample_probe_first);
  EXPECT_FALSE(decide({}, evidence).sample_probe_first);

  for (const auto& [rows, motion] : {std::pair(3e8, Motion::kBroadcast), std::pair(1e6, Motion::kRedistribute)}) {
    evidence.probe_bounds.sampled_rows = rows;
    const Verdict verdict = decide(kAdaptive, evidence);
    EXPECT_FALSE(verdict.sample_probe_first);
    EXPECT_EQ(verdict.plan.motion, motion);
    EXPECT_EQ(verdict.hold_probe_first, motion == Motion::kRedistribute);
    EXPECT_THAT(verdict.reason, HasSubstr("by a sample"));
  }
}

TEST_F(Decide, SparesAVainHoldByASample) {
  JoinEvidence evidence = looks_small();
  evidence.probe_bounds = {.estimated_rows = 1e6, .row_bytes = 12, .source_rows = 1'000'000'000};
  EXPECT_TRUE(decide(kAdaptive, evidence).hold_probe_first);
  EXPECT_TRUE(decide(kAdaptive, evidence).sample_probe_first);
  evidence.probe_bounds.sampled_rows = 1e9;
  const Verdict verdict = decide(kAdaptive, evidence);
  EXPECT_FALSE(verdict.hold_probe_first);
  EXPECT_EQ(verdict.plan, evidence.plan);
}

TEST_F(Decide, DrawsNoSampleWhereNoSizeWouldChangeTheVerdict) {
  JoinEvidence evidence = looks_large();
  evidence.probe_bounds = {.estimated_rows = 4e7, .row_bytes = 12, .source_rows = 40'000'000};
  for (const Motion planned : {Motion::kBroadcast, Motion::kRedistribute}) {
    evidence.plan.motion = planned;
    EXPECT_FALSE(decide(kAdaptive, evidence).sample_probe_first);
  }
}

TEST_F(Decide, TakesNoFurtherStageForASavingOfLittleMoreThanS) {
  JoinEvidence evidence{.cluster = {.segments = 6, .link_bandwidth = 1.25e7},
                        .probe_bounds = {.estimated_rows = 2e5, .row_bytes = 24, .source_rows = 1'000'000}};
  for (const auto& [build_rows, looks] : {std::pair(5'000U, false), std::pair(50'000U, true)}) {
    const FoldedSummary build = sized(build_rows, std::uint64_t{24} * build_rows, 6);
    evidence.build = &build;
    const Verdict verdict = decide(kAdaptive, evidence);
    EXPECT_EQ(verdict.sample_probe_first, looks);
    EXPECT_EQ(verdict.hold_probe_first, looks);
  }
}

TEST_F(Decide, ChargesNothingForAHoldAlreadyMade) {
  EXPECT_LT(decide(kAdaptive, with_probe(looks_small(), logins())).redistribute_ms,
            decide(kAdaptive, looks_small()).redistribute_ms);
}

TEST_F(Decide, KeepsThePlanWhenASummaryIsLost) {
  for (JoinEvidence evidence : {looks_small(), looks_large()}) {
    EXPECT_EQ(decide(kAdaptive, with_probe(evidence, nullptr)).plan, evidence.plan);
    evidence.build = nullptr;
    const Verdict verdict = decide(kAdaptive, evidence);
    EXPECT_EQ(verdict.plan, evidence.plan);
    EXPECT_EQ(verdict.hold_probe_first, evidence.plan.motion == Motion::kRedistribute);
    EXPECT_THAT(verdict.reason, HasSubstr("lost"));
  }
}

TEST_F(Decide, OnlyReportsWhileAdaptationIsOff) {
  const Verdict verdict = decide({}, looks_small());
  EXPECT_FALSE(verdict.hold_probe_first);
  EXPECT_EQ(verdict.plan, looks_small().plan);
  EXPECT_THAT(verdict.rules, IsEmpty());
  EXPECT_THAT(verdict.would_change, HasSubstr("from broadcast to redistribute"));

  JoinEvidence right = looks_large();
  right.plan.motion = Motion::kBroadcast;
  EXPECT_EQ(decide({}, right).would_change, "");
}

TEST_F(Decide, UsesTheThresholdInPlaceOfCost) {
  const Policy policy{.adaptive_join = true, .adaptive_policy = SwitchPolicy::kThreshold, .max_broadcast_bytes = 1};
  EXPECT_THAT(decide(policy, looks_small()).rules, ElementsAre("broadcast_threshold"));
  EXPECT_EQ(decide(policy, looks_large()).plan.motion, Motion::kRedistribute);
}

TEST_F(Decide, BroadcastsAProbeSideThatTurnedOutTiny) {
  const Verdict verdict = decide(kAdaptive, with_probe(looks_small(), small()));
  EXPECT_THAT(verdict.rules, ElementsAre("swap_sides"));
  EXPECT_EQ(verdict.plan.motion, Motion::kBroadcast);
}

TEST_F(Decide, OnOneSegmentHoldsOnlyForAProvenSwap) {
  JoinEvidence evidence = looks_small();
  evidence.cluster = {};
  evidence.plan.motion = Motion::kLocal;
  evidence.probe_bounds.estimated_rows = 1000;
  EXPECT_FALSE(decide(kAdaptive, evidence).hold_probe_first);
  evidence.probe_bounds.most_rows = 1000;
  EXPECT_TRUE(decide(kAdaptive, evidence).hold_probe_first);
  const FoldedSummary probe = sized(1000, 12'000, 1);
  EXPECT_EQ(decide(kAdaptive, with_probe(evidence, &probe)).plan,
            (JoinPlan{.motion = Motion::kLocal, .swapped = true}));
}

TEST_F(Decide, CountsTheProbeSideOfAKeylessFullJoinThatCouldBeRewritten) {
  const JoinEvidence evidence{
      .plan = {.type = JoinType::kFull, .keyed = false}, .cluster = {.segments = 8}, .build = small()};
  EXPECT_TRUE(decide(kAdaptive, evidence).hold_probe_first);
  EXPECT_THAT(decide(kAdaptive, with_probe(evidence, small())).rules, ElementsAre("full_outer_rewrite"));
  EXPECT_FALSE(decide(kAdaptive, with_probe(evidence, nullptr)).plan.rewrite);
  EXPECT_FALSE(decide({.adaptive_join = true, .full_outer_rewrite_threshold = -1}, evidence).hold_probe_first);
}

TEST_F(Decide, SpreadsACostlyKeylessJoinWhetherOrNotItAdapts) {
  const JoinEvidence evidence{.plan = {.type = JoinType::kFull, .keyed = false},
                              .cluster = {.segments = 8},
                              .build = small(),
                              .probe_bounds = {.estimated_rows = 80'000}};
  const FoldedSummary even = sized(100'000, 1'200'000);
  FoldedSummary lopsided = sized(100'000, 1'200'000, 2);
  lopsided.segments.resize(8);
  for (const Policy& policy : {kAdaptive, Policy{}}) {
    EXPECT_TRUE(decide(policy, evidence).hold_probe_first);
    EXPECT_TRUE(decide(policy, with_probe(evidence, &lopsided)).plan.deal_probe);
    EXPECT_FALSE(decide(policy, with_probe(evidence, &even)).plan.deal_probe);
  }
}

}  // namespace
}  // namespace merganser::adapt
