#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "sql/scenario.h"
#include "sql/shop.h"

namespace merganser::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int kSwitchSegments = 8;

// The two build sides differ in size, so their stages can be told apart.
constexpr const char* kChain =
    "SELECT count(*), sum(l.seconds + a.score + b.score), max(a.handle || b.handle) FROM logins l"
    " JOIN accounts a ON l.id = a.id JOIN (FROM accounts WHERE score + 0 < 900) b ON l.id = b.id";

SettingValues wrongly(const std::string& motion) { return planned(motion) | no_filters() | sides_as_written(); }

class Switch : public ::testing::Test {
 protected:
  Scenario shop{shop_tables()};
};

TEST_F(Switch, DemotesABroadcastThatLookedSmall) {
  const JoinProfile off =
      shop.check_join(kSwitchSegments, kLooksSmall, wrongly("broadcast") | set("switch_min_saving_ms", "0"));
  EXPECT_EQ(off.actual, "broadcast");
  EXPECT_THAT(off.rules, IsEmpty());
  EXPECT_THAT(off.would_change, HasSubstr("redistribute"));

  const JoinProfile on = shop.check_join(kSwitchSegments, kLooksSmall, wrongly("broadcast") | adapt_by_cost());
  EXPECT_EQ(on.planned, "broadcast");
  EXPECT_EQ(on.actual, "redistribute") << on.reason;
  EXPECT_THAT(on.rules, ElementsAre("cost_switch"));
  EXPECT_FALSE(on.safe_case);
  EXPECT_LT(on.build_bytes_moved + on.probe_bytes_moved, off.build_bytes_moved / 2);
}

TEST_F(Switch, PromotesARedistributionThatLookedLargeAndMovesNoProbeRow) {
  const JoinProfile join = shop.check_join(kSwitchSegments, kLooksLarge, wrongly("redistribute") | adapt_by_cost());
  EXPECT_EQ(join.planned, "redistribute");
  EXPECT_EQ(join.actual, "broadcast") << join.reason;
  EXPECT_THAT(join.rules, ElementsAre("cost_switch"));
  EXPECT_EQ(join.probe_bytes_moved, 0);
  EXPECT_EQ(join.probe_rows, 400'000);
}

TEST_F(Switch, LeavesSmallTablesAloneByDefaultAndSaysWhy) {
  const JoinProfile join =
      shop.check_join(kSwitchSegments, kLooksSmall, wrongly("broadcast") | set("adaptive_join", "on"));
  EXPECT_EQ(join.actual, "broadcast");
  EXPECT_THAT(join.rules, IsEmpty());
  EXPECT_THAT(join.reason, HasSubstr("too small"));
}

TEST_F(Switch, DoesNotDemoteOnTwoSegmentsWithoutASpill) {
  EXPECT_EQ(shop.check_join(2, kLooksSmall, wrongly("broadcast") | adapt_by_cost()).actual, "broadcast");
}

TEST_F(Switch, EstimateScaleMisleadsTheLinearPlanner) {
  const auto plan_at = [&](const char* scale) {
    return shop.check_join(kSwitchSegments, kLooksSmall, set("estimate_scale", scale)).planned;
  };
  EXPECT_EQ(plan_at("0.01"), "broadcast");
  EXPECT_EQ(plan_at("100"), "redistribute");
}

TEST_F(Switch, ThresholdIsInclusiveInBothDirections) {
  const std::uint64_t bytes = shop.check_join(3, kLooksSmall, wrongly("broadcast")).build_bytes;
  for (const char* motion : {"broadcast", "redistribute"}) {
    const auto actual_at = [&](std::uint64_t limit) {
      return shop.check_join(3, kLooksSmall, wrongly(motion) | adapt_by_threshold(std::to_string(limit) + "B")).actual;
    };
    EXPECT_EQ(actual_at(bytes), "broadcast");
    EXPECT_EQ(actual_at(bytes - 1), "redistribute");
  }
}

TEST_F(Switch, SafeCaseSwitchesAboveAnEarlierRedistribution) {
  const auto joins = shop.check(kSwitchSegments, kChain, wrongly("broadcast") | adapt_by_cost()).joins;
  ASSERT_EQ(joins.size(), 2);
  EXPECT_FALSE(joins[0].safe_case);
  EXPECT_EQ(joins[0].actual, "redistribute");
  EXPECT_TRUE(joins[1].safe_case);
  EXPECT_EQ(joins[1].planned, "broadcast");
  EXPECT_EQ(joins[1].actual, "redistribute");
  EXPECT_EQ(joins[1].probe_bytes_moved, 0);
}

TEST_F(Switch, ChainStaysRightWhenOnlyTheSecondSummaryIsLost) {
  const SettingValues settings = wrongly("broadcast") | adapt_by_cost();
  const Profile sound = shop.check(kSwitchSegments, kChain, settings);
  ASSERT_EQ(sound.joins.size(), 2);
  const auto stage = std::ranges::find(sound.stages, sound.joins[1].build_rows, [](const StageProfile& each) {
    return std::reduce(each.rows_per_segment.begin(), each.rows_per_segment.end());
  });
  ASSERT_NE(stage, sound.stages.end());

  // The other stages' summaries must still arrive in time.
  const SettingValues second_lost = fault("drop_summary") | set("feedback_timeout_ms", "1000") |
                                    set("debug_fault_stage", std::to_string(stage->number));
  const auto joins = shop.check(kSwitchSegments, kChain, settings | second_lost).joins;
  ASSERT_EQ(joins.size(), 2);
  EXPECT_EQ(joins[0].actual, "redistribute");
  EXPECT_FALSE(joins[0].summary_lost);
  EXPECT_EQ(joins[1].actual, "broadcast");
  EXPECT_TRUE(joins[1].summary_lost);
}

TEST_F(Switch, EveryFaultLeavesThePlanAndPublishesNoFilter) {
  for (const char* kind : {"drop_summary", "delay_summary", "corrupt_summary"}) {
    for (const auto& [sql, motion] : {std::pair(kLooksSmall, "broadcast"), std::pair(kLooksLarge, "redistribute")}) {
      SCOPED_TRACE(std::string(kind) + " under " + motion);
      const SettingValues settings = planned(motion) | sides_as_written() | adapt_by_cost();
      const JoinProfile join =
          shop.check_join(kSwitchSegments, sql, settings | fault(kind) | set("feedback_timeout_ms", "50"));
      EXPECT_EQ(join.actual, motion);
      EXPECT_TRUE(join.summary_lost);
      EXPECT_THAT(join.rules, IsEmpty());
      EXPECT_THAT(join.filters, IsEmpty());
      // A straggler from the last statement must not disturb the next.
      EXPECT_FALSE(shop.check_join(kSwitchSegments, sql, settings).summary_lost);
    }
  }
}

TEST_F(Switch, SwapsSidesWhenTheProbeSideIsMuchTheSmaller) {
  for (const int segments : {1, 3}) {
    for (const char* type : {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}) {
      SCOPED_TRACE(std::string(type) + " on " + std::to_string(segments));
      const std::string sql = checksum_of("regions", type, "events", "l.id * 100 = r.amount");
      EXPECT_TRUE(used_rule(shop.check_join(segments, sql, wrongly("broadcast") | adapt_by_cost()), "swap_sides"));
    }
  }
}

TEST_F(Switch, SwapsUnderAGroupingOnlyOutsideTheDeadZone) {
  const auto swaps = [&](const std::string& groups, const std::string& factor) {
    const std::string sql = "SELECT sum(r.id) FROM regions l JOIN events r ON l.id * 100 = r.amount GROUP BY " + groups;
    const SettingValues settings = wrongly("broadcast") | adapt_by_cost() | set("switch_factor", factor);
    return used_rule(shop.check_join(3, sql, settings), "swap_sides");
  };
  EXPECT_TRUE(swaps("l.id", "2"));
  EXPECT_FALSE(swaps("l.id", "1000"));
  EXPECT_TRUE(swaps("()", "1000"));
}

TEST_F(Switch, BroadcastsAPreservedSide) {
  for (const char* type : {"RIGHT", "FULL"}) {
    const std::string sql = checksum_of("events", type, "regions", "l.amount = r.id * 100 AND l.id % 7 <> r.id % 7");
    const JoinProfile join = shop.check_join(kSwitchSegments, sql, wrongly("broadcast"));
    EXPECT_EQ(join.actual, "broadcast");
    EXPECT_EQ(join.build_rows, 200);
    EXPECT_EQ(join.probe_bytes_moved, 0);
  }
  // Here DuckDB's optimiser makes the small, preserved side the build side.
  for (const auto& [type, name] : {std::pair("SEMI", "right_semi"), std::pair("ANTI", "right_anti")}) {
    const JoinProfile join = shop.check_join(
        kSwitchSegments, checksum_of("regions", type, "events", "l.id * 100 = r.amount"), planned("broadcast"));
    EXPECT_EQ(join.type, name);
    EXPECT_EQ(join.actual, "broadcast");
  }
}

TEST_F(Switch, PartitionsNotInAndStillSeesOneNull) {
  for (const char* key : {"id", "nullif(id, (hash(39999::BIGINT) >> 1)::BIGINT)"}) {
    const std::string sql =
        std::string("SELECT count(*) FROM events WHERE account_id NOT IN (SELECT ") + key + " FROM accounts)";
    EXPECT_EQ(shop.check_join(kSwitchSegments, sql, planned("redistribute")).actual, "redistribute");
  }
}

}  // namespace
}  // namespace merganser::testing
