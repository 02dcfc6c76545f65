// The steps of a recursive CTE run on all segments, for as long as they have much to do.

#include <gmock/gmock.h>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

class SpreadRecursion : public ::testing::Test {
 protected:
  static auto spread_steps(const Profile& profile) {
    return std::ranges::count_if(profile.stages,
                                 [](const StageProfile& stage) { return stage.purpose.starts_with("step "); });
  }

  Scenario tables{
      {{"tree", "SELECT i AS id, i // 3 AS parent FROM range(1, 20000) t(i)"},
       {"chain", "SELECT i AS a, i + 1 AS b FROM range(70) t(i)"},
       {"roads", "SELECT (i % 3000)::INTEGER AS a, nullif(hash(i) % 3000, 5)::INTEGER AS b FROM range(7000) t(i)"}}};
};

TEST_F(SpreadRecursion, StepsOfEveryShapeLeaveNothingOnOneSegment) {
  for (const char* cte : {
           "r(id, depth) AS (SELECT 1::BIGINT, 0 UNION ALL SELECT tree.id, depth + 1 FROM r JOIN tree ON parent = "
           "r.id)",
           "r(n) AS (SELECT a FROM roads WHERE a < 3 UNION SELECT b FROM r JOIN roads ON a = n)",
           "r(n) AS (SELECT a FROM chain WHERE a = 0 UNION ALL SELECT b FROM r JOIN chain ON a = n)",
           "r(n, step) AS (SELECT a, 0 FROM roads UNION ALL SELECT b, min(step) + 1 FROM r JOIN roads ON a = n WHERE "
           "step < 4 GROUP BY b)",
           "r(n, step) AS (SELECT a, 0 FROM roads WHERE a < 99 UNION ALL SELECT n + 1, step + 1 FROM r WHERE step < 5 "
           "AND EXISTS (FROM roads WHERE a = n AND b > n))",
           "r(n) AS (SELECT a FROM roads WHERE a + b < 0 UNION ALL SELECT b FROM r JOIN roads ON a = n)",
       }) {
    SCOPED_TRACE(cte);
    const std::string sql = std::format("WITH RECURSIVE {} FROM r", cte);
    tables.check(3, sql);
    const Profile profile = tables.check(3, sql, adapt_by_cost());
    EXPECT_GT(spread_steps(profile), 0);
    EXPECT_THAT(profile.single_segment_operators, ::testing::IsEmpty());
  }
}

TEST_F(SpreadRecursion, OneSegmentFinishesARecursionThatStaysSmall) {
  for (const char* word : {"UNION", "UNION ALL"}) {
    const Profile profile =
        tables.check(3, std::format("WITH RECURSIVE r(n) AS (SELECT id FROM tree WHERE id < 3 {} SELECT id FROM r JOIN "
                                    "tree ON parent = n AND id < 15 + 2 * n + n % 9) FROM r",
                                    word));
    EXPECT_GT(spread_steps(profile), 0);
    EXPECT_THAT(profile.single_segment_operators, ::testing::ElementsAre("rec cte"));
  }
}

// Starting DuckDB's loop from all rows so far would give this step other counts.
TEST_F(SpreadRecursion, AUnionWhoseStepComparesItsRowsStaysOnOneSegment) {
  const Profile profile = tables.check(3,
                                       "WITH RECURSIVE r(n) AS (SELECT a::BIGINT FROM roads UNION SELECT count(*) + "
                                       "3000 FROM r JOIN roads ON a = n) FROM r",
                                       adapt_by_cost());
  EXPECT_EQ(spread_steps(profile), 0);
}

}  // namespace
}  // namespace merganser::testing
