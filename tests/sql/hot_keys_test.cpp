#include <gmock/gmock.h>

#include <algorithm>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::IsEmpty;

constexpr int kHotKeySegments = 16;
constexpr double kBalanced = 1.15, kSkewed = 1.4;

// The keys of `hot` and `flat` overlap in part, so both have unmatched rows. The hot value is 30007.
std::vector<TableSpec> skewed_tables() {
  return {{"hot",
           "SELECT i AS id, k, 'key-number-' || k AS text, k % 100 AS low, k // 100 AS high,"
           " CASE WHEN i < 7500 THEN 30007 ELSE i END AS clustered,"
           " CASE WHEN i >= 36000 THEN i END AS clustered_null,"
           " CASE WHEN hash(i, 1) % 10 >= 3 THEN i END AS scattered_null,"
           " CASE WHEN k <> 30007 AND i % 4 = 0 THEN 30100 + i // 4 % 20 ELSE k END AS a_score_more,"
           " CASE WHEN i % 100 = 0 THEN 30007 ELSE i END AS one_percent"
           " FROM (SELECT i, CASE WHEN hash(i) % 10 < 3 THEN 30007 ELSE i END AS k FROM range(120000) t(i))",
           kHotKeySegments},
          {"flat",
           "SELECT i AS id, i AS k, 'key-number-' || i AS text, i % 100 AS low, i // 100 AS high,"
           " nullif(i, 25000) AS one_null, CASE WHEN i % 50 = 0 THEN 30007 ELSE i END AS two_percent"
           " FROM range(20000, 140000) t(i)",
           kHotKeySegments}};
}

SettingValues hashed() { return planned("redistribute") | no_filters() | sides_as_written(); }
SettingValues splitting() { return hashed() | adapt_by_threshold("1B"); }

class HotKeys : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { shared().emplace(skewed_tables()); }
  static void TearDownTestSuite() { shared().reset(); }
  static Scenario& tables() { return shared().value(); }

  static JoinProfile expect_levelled(const std::string& sql) {
    SCOPED_TRACE(sql);
    EXPECT_GT(imbalance(tables().check_join(kHotKeySegments, sql, hashed())), kSkewed);
    JoinProfile join = tables().check_join(kHotKeySegments, sql, splitting());
    EXPECT_TRUE(used_rule(join, "split_hot_keys")) << join.reason;
    EXPECT_LE(imbalance(join), kBalanced) << join.reason;
    return join;
  }

 private:
  static std::optional<Scenario>& shared() {
    static std::optional<Scenario> scenario;
    return scenario;
  }
};

class HotKeysByType : public HotKeys, public ::testing::WithParamInterface<std::string> {};

TEST_P(HotKeysByType, OnTheProbeSide) {
  const JoinProfile join = expect_levelled(checksum_of("hot", GetParam(), "flat", "l.k = r.k"));
  ASSERT_EQ(join.hot_keys.size(), 1);
  EXPECT_EQ(join.hot_keys[0].key, "30007");
  EXPECT_EQ(join.hot_keys[0].copied_side, "build");
  EXPECT_NEAR(join.hot_keys[0].probe_share, 0.3, 0.05);
}

TEST_P(HotKeysByType, OnTheBuildSide) { expect_levelled(checksum_of("flat", GetParam(), "hot", "l.k = r.k")); }

TEST_P(HotKeysByType, AreSortedApartOnlyWhenThereAreMany) {
  const auto sorts_again = [](const Profile& profile) {
    return std::ranges::any_of(profile.stages, [](const auto& stage) { return stage.purpose.starts_with("new buck"); });
  };
  for (const auto& [column, many] : {std::pair("k", false), std::pair("a_score_more", true)}) {
    const std::string key(column);
    for (const std::string& sql : {checksum_of("hot", GetParam(), "flat", "l." + key + " = r.k"),
                                   checksum_of("flat", GetParam(), "hot", "l.k = r." + key)}) {
      const Profile profile = tables().check(kHotKeySegments, sql, splitting());
      EXPECT_LE(imbalance(profile.joins.at(0)), kBalanced) << sql;
      EXPECT_EQ(sorts_again(profile), many) << sql;
    }
  }
}

TEST_P(HotKeysByType, WithAResidual) {
  expect_levelled(checksum_of("hot", GetParam(), "flat", "l.k = r.k AND l.id % 5 <> r.id % 5"));
}

TEST_P(HotKeysByType, OfStrings) { expect_levelled(checksum_of("hot", GetParam(), "flat", "l.text = r.text")); }

TEST_P(HotKeysByType, OfTwoColumns) {
  expect_levelled(checksum_of("hot", GetParam(), "flat", "l.low = r.low AND l.high = r.high"));
}

TEST_P(HotKeysByType, StartingOnOneSegment) {
  expect_levelled(checksum_of("hot", GetParam(), "flat", "l.clustered = r.k"));
}

TEST_P(HotKeysByType, OfNullUnderANullSafeComparison) {
  expect_levelled(checksum_of("hot", GetParam(), "flat", "l.scattered_null IS NOT DISTINCT FROM r.one_null"));
}

INSTANTIATE_TEST_SUITE_P(Sql, HotKeysByType, ::testing::Values("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"),
                         [](const auto& instance) { return instance.param; });

TEST_F(HotKeys, OnlyInTheOutput) {
  for (const char* type : {"INNER", "LEFT", "RIGHT", "FULL"}) {
    expect_levelled(checksum_of("hot", type, "flat", "l.one_percent = r.two_percent"));
  }
}

TEST_F(HotKeys, InJoinsThatNeverSwap) {
  const std::vector<std::pair<std::string, std::string>> queries{
      {"mark",
       "SELECT count(*) FILTER (found), count(found) FROM (SELECT k IN (SELECT one_null FROM flat) AS found FROM hot)"},
      {"single", "SELECT sum(hash(id, (SELECT r.id FROM flat r WHERE r.k = l.k))) FROM hot l"},
      {"asof", checksum_of("hot", "ASOF", "flat", "l.k = r.k AND l.id >= r.low")},
      {"asof_left", checksum_of("hot", "ASOF LEFT", "flat", "l.k = r.k AND l.id >= r.low")}};
  for (const auto& [type, sql] : queries) {
    SCOPED_TRACE(type);
    const auto joins = tables().check(kHotKeySegments, sql, splitting()).joins;
    const auto join = std::ranges::find(joins, type, &JoinProfile::type);
    ASSERT_NE(join, joins.end());
    EXPECT_THAT(join->hot_keys, Contains(Field(&HotKeyProfile::copied_side, "build")));
    EXPECT_LE(imbalance(*join), kBalanced) << join->reason;
  }
}

TEST_F(HotKeys, KeptNullKeysStayPutUnlessTheyLieUnevenly) {
  const JoinProfile even =
      tables().check_join(kHotKeySegments, checksum_of("hot", "LEFT", "flat", "l.scattered_null = r.k"), splitting());
  EXPECT_THAT(even.rules, IsEmpty());
  EXPECT_LE(imbalance(even), kBalanced);
  expect_levelled(checksum_of("hot", "LEFT", "flat", "l.clustered_null = r.k"));
  expect_levelled(checksum_of("flat", "RIGHT", "hot", "l.k = r.clustered_null"));
}

TEST_F(HotKeys, AreLevelUnderWhicheverMotionTheCostRuleTakes) {
  for (const char* motion : {"broadcast", "redistribute"}) {
    const std::string sql = checksum_of("hot", "INNER", "(FROM flat WHERE id % 10 = 7)", "l.k = r.k");
    const JoinProfile join =
        tables().check_join(kHotKeySegments, sql, planned(motion) | sides_as_written() | adapt_by_cost());
    EXPECT_LE(imbalance(join), kBalanced) << join.reason;
  }
}

TEST_F(HotKeys, AreNotSplitOnEvenKeysOrWhenTurnedOffOrUnseen) {
  const std::string skewed = checksum_of("hot", "INNER", "flat", "l.k = r.k");
  const std::string even = checksum_of("hot", "INNER", "flat", "l.id = r.k");
  EXPECT_THAT(tables().check_join(kHotKeySegments, even, splitting()).hot_keys, IsEmpty());
  EXPECT_THAT(tables().check_join(kHotKeySegments, skewed, splitting() | set("skew_join", "off")).hot_keys, IsEmpty());
  EXPECT_THAT(tables().check_join(kHotKeySegments, skewed, splitting() | fault("corrupt_summary")).hot_keys, IsEmpty());
}

TEST_F(HotKeys, LeaveNoPlacementForALaterGrouping) {
  const JoinProfile join = tables().check_join(
      kHotKeySegments, "SELECT l.k, count(*) FROM hot l JOIN flat r ON l.k = r.k GROUP BY l.k HAVING count(*) > 1",
      splitting());
  EXPECT_EQ(join.hot_keys.size(), 1);
}

TEST(ZipfKeys, AreLevelledAtEachExponent) {
  // Inverts the continuous law's distribution over 100,000 keys.
  const auto zipf = [](const std::string& s) {
    return "floor(pow(1 + u * (pow(1e5, 1 - " + s + ") - 1), 1 / (1 - " + s + ")))::BIGINT";
  };
  Scenario tables({{"draws",
                    "SELECT id, " + zipf("1.01") + " AS mild, " + zipf("1.5") + " AS steep, " + zipf("2") +
                        " AS steepest FROM (SELECT i AS id, hash(i) % 1000003 / 1000003 AS u FROM range(800000) t(i))",
                    kHotKeySegments},
                   {"keys", "SELECT i AS id FROM range(100000) t(i)"}});
  for (const std::string column : {"mild", "steep", "steepest"}) {
    const JoinProfile join = tables.check_join(
        kHotKeySegments, checksum_of("draws", "INNER", "keys", "l." + column + " = r.id"), splitting());
    EXPECT_GT(join.hot_keys.size(), 1);
    EXPECT_LE(imbalance(join), kBalanced) << column << ": " << join.reason;
  }
}

}  // namespace
}  // namespace merganser::testing
