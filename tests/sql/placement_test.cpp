// Distributed tables, and operators that run on every segment.
#include <gmock/gmock.h>

#include "sql/scenario.h"
#include "sql/shop.h"

namespace merganser::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Optional;

class Placements : public ::testing::Test {
 protected:
  // Written on 3 segments; the tests read it on 8.
  void distribute(const std::string& source) {
    shop.session(3).execute("CREATE TABLE hashed_" + source + " DISTRIBUTED BY (id) AS FROM " + source);
    shop.reference().define("CREATE VIEW hashed_" + source + " AS FROM " + source);
  }

  Scenario shop{shop_tables()};
};

TEST_F(Placements, TablesWrittenOnThreeSegmentsJoinWithNoMotionOnEight) {
  distribute("logins");
  distribute("accounts");
  for (const char* type : {"INNER", "FULL", "ANTI"}) {
    const JoinProfile join = shop.check_join(8, checksum_of("hashed_logins", type, "hashed_accounts", "l.id = r.id"));
    EXPECT_TRUE(join.safe_case) << type;
    EXPECT_EQ(join.build_bytes_moved + join.probe_bytes_moved, 0) << type;
  }
}

TEST_F(Placements, ABuildSideAdoptsADistributedProbeSidesPlacement) {
  distribute("logins");
  const std::string sql =
      "SELECT count(*), max(a.handle), sum(l.seconds) FROM hashed_logins l JOIN accounts a ON l.id = a.id";
  const SettingValues settings = planned("broadcast") | sides_as_written();
  const JoinProfile broadcast = shop.check_join(8, sql, settings);
  const JoinProfile switched = shop.check_join(8, sql, settings | adapt_by_cost());
  EXPECT_TRUE(switched.safe_case);
  EXPECT_EQ(switched.actual, "redistribute");
  EXPECT_EQ(switched.probe_bytes_moved, 0);
  EXPECT_LT(switched.build_bytes_moved * 100, broadcast.build_bytes_moved * 15);
}

TEST_F(Placements, AGroupingOnTheHashedKeyMovesNoRows) {
  distribute("logins");
  const auto moved = [&](const std::string& table) {
    return shop.check(8, "SELECT max(n) FROM (SELECT sum(seconds) AS n FROM " + table + " GROUP BY id)").bytes_moved;
  };
  EXPECT_LT(moved("hashed_logins") * 20, moved("logins"));
}

TEST_F(Placements, OtherOperatorsRunOnEverySegment) {
  for (const char* sql : {
           "SELECT DISTINCT score, region_id % 3 FROM accounts",
           "SELECT region_id, score % 4, count(*) FROM accounts GROUP BY CUBE (1, 2)",
           "SELECT region_id, count(DISTINCT score), median(score) FROM accounts GROUP BY 1",
           "SELECT id, rank() OVER (PARTITION BY region_id ORDER BY score) FROM accounts",
           "SELECT seconds FROM logins EXCEPT ALL SELECT score FROM accounts",
           "SELECT seconds FROM logins INTERSECT SELECT score FROM accounts",
           "WITH c AS MATERIALIZED (FROM accounts WHERE score < 9) SELECT a.id FROM c a JOIN c b USING (region_id)",
       }) {
    const Profile profile = shop.check(3, sql);
    EXPECT_FALSE(profile.stages.empty()) << sql;
    EXPECT_THAT(profile.single_segment_operators, IsEmpty()) << sql;
  }
  EXPECT_THAT(shop.check(3, "FROM accounts ORDER BY score DESC, handle", {}, Order::kSame).single_segment_operators,
              IsEmpty());
}

TEST_F(Placements, AnErrorOnOneSegmentStopsAllAndLeavesTheConnectionUsable) {
  const std::string failing = checksum_of("(SELECT if(id = 399999, error('bad row'), account_id) AS id FROM events)",
                                          "LEFT", "accounts", "l.id = r.id");
  for (const char* motion : {"broadcast", "redistribute"}) {
    EXPECT_THAT(shop.session(8).run(failing, planned(motion)).error, Optional(HasSubstr("bad row")));
    EXPECT_EQ(shop.check_join(8, kLooksSmall, planned(motion)).actual, motion);
  }
}

}  // namespace
}  // namespace merganser::testing
