#include <gmock/gmock.h>

#include <algorithm>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

using ::testing::Each;
using ::testing::Gt;
using ::testing::SizeIs;

constexpr int kKeylessSegments = 4;
constexpr const char* kNoKey = "(l.v + 3 * r.v) % 1009 = l.id % 5";

// Both tables have duplicate and all-NULL rows.
std::string rows_select(int count) {
  return "SELECT CASE WHEN i % 50 > 1 THEN i // 2 END AS id, CASE WHEN i % 50 > 1 THEN (i // 2 * 37) % 4001 END AS v"
         " FROM range(" +
         std::to_string(count) + ") t(i)";
}

class Keyless : public ::testing::Test {
 protected:
  bool rewrites(const std::string& sql, const SettingValues& settings) {
    const Profile profile =
        tables.check(kKeylessSegments, sql, sides_as_written() | set("adaptive_join", "on") | settings);
    EXPECT_FALSE(profile.joins.empty());
    return std::ranges::any_of(profile.joins, [](const auto& join) { return used_rule(join, "full_outer_rewrite"); });
  }

  Scenario tables{{{"few", rows_select(400), 4}, {"more", rows_select(900), 4}, {"one_file", rows_select(6000), 1}}};
};

TEST_F(Keyless, BroadcastIsDemotedToRoundRobinPassesUnderEitherPolicy) {
  const SettingValues native = sides_as_written() | set("full_outer_rewrite_threshold", "-1");
  for (const SettingValues& policy :
       {adapt_by_threshold("1B"), adapt_by_cost() | set("target_partition_bytes", "1KiB")}) {
    for (const char* type : {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}) {
      SCOPED_TRACE(policy.text() + type);
      const JoinProfile join =
          tables.check_join(kKeylessSegments, checksum_of("more", type, "few", kNoKey), native | policy);
      EXPECT_EQ(join.planned, "broadcast");
      EXPECT_EQ(join.actual, "round_robin");
      EXPECT_GE(join.passes, 2);
    }
  }
}

TEST_F(Keyless, FullJoinIsRewrittenAtItsThresholdAndNotOneByteOver) {
  const auto threshold = [](std::uint64_t bytes) {
    return set("full_outer_rewrite_threshold", std::to_string(bytes) + "B");
  };
  const std::string sql = std::string("SELECT * FROM few l FULL JOIN more r ON ") + kNoKey;
  const std::uint64_t larger_side = tables.check_join(kKeylessSegments, sql, sides_as_written()).build_bytes;
  EXPECT_TRUE(rewrites(sql, threshold(larger_side)));
  EXPECT_FALSE(rewrites(sql, threshold(larger_side - 1)));

  const std::string larger_probe = std::string("SELECT * FROM more l FULL JOIN few r ON ") + kNoKey;
  EXPECT_TRUE(rewrites(larger_probe, threshold(2 * larger_side)));
  EXPECT_FALSE(rewrites(larger_probe, threshold(larger_side * 3 / 4)));
}

TEST_F(Keyless, FullJoinIsNotRewrittenWhenTurnedOffOrASummaryIsLost) {
  const std::string sql = std::string("SELECT * FROM few l FULL JOIN more r ON ") + kNoKey;
  EXPECT_TRUE(rewrites(sql, {}));
  EXPECT_FALSE(rewrites(sql, set("full_outer_rewrite_threshold", "-1")));
  EXPECT_FALSE(rewrites(sql, set("adaptive_join", "off")));
  EXPECT_FALSE(rewrites(sql, fault("drop_summary")));
}

TEST_F(Keyless, RewriteEvaluatesEachInputOnce) {
  // Each right row is matched or padded, exactly once, only if both branches see the same draw.
  EXPECT_TRUE(rewrites(
      "SELECT count(r.n), count(DISTINCT r.n) FROM (SELECT DISTINCT id FROM few WHERE id < 100) l"
      " FULL JOIN (SELECT n, floor(random() * 200)::BIGINT AS draw FROM range(500) t(n)) r ON l.id + r.draw = 100",
      {}));
}

TEST_F(Keyless, ProbeRowsOfOneFileAreSpreadOverEverySegment) {
  const SettingValues settings = sides_as_written() | set("switch_min_saving_ms", "0");
  const JoinProfile join = tables.check_join(8, checksum_of("one_file", "FULL", "more", kNoKey), settings);
  ASSERT_THAT(join.input_rows_per_segment, SizeIs(8));
  EXPECT_THAT(join.input_rows_per_segment, Each(Gt(join.build_rows)));
}

}  // namespace
}  // namespace merganser::testing
