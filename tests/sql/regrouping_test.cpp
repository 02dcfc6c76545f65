// Rollups and DISTINCT aggregates that run as a grouping of groups.

#include <gmock/gmock.h>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

class Regrouping : public ::testing::Test {
 protected:
  std::string all_plans(const std::string& sql) {
    tables.check(1, sql);
    std::string plans;
    for (const StageProfile& stage : tables.check(3, sql, adapt_by_cost()).stages) {
      plans += stage.purpose + "\n" + stage.plan + "\n";
    }
    return plans;
  }

  Scenario tables{{{"t",
                    "SELECT i, i % 3 AS a, nullif(i % 4, 0) AS b, 'a long name ' || i % 5 AS c, nullif(i % 11, 3) AS v,"
                    " CASE WHEN a > 0 THEN (i / 7)::DECIMAL(9, 2) END AS price FROM range(5000) t(i)"}}};
};

TEST_F(Regrouping, ARollupMakesEachSetFromTheOneBefore) {
  for (const char* sets : {"ROLLUP (a, b, c)", "a, ROLLUP (c, b, v)", "GROUPING SETS ((), (b), (c, b, a), (b, c))"}) {
    for (const char* rows : {"true", "i % 5001 = 5000"}) {
      EXPECT_THAT(all_plans(std::format("SELECT a, b, c, GROUPING(c, a), count(*), count(v) FILTER (i > 9), sum(price),"
                                        " avg(price), avg(v), min(c), max(i) FROM t WHERE {} GROUP BY {}",
                                        rows, sets)),
                  ::testing::HasSubstr("a level of a rollup"));
    }
  }
  for (const char* other : {"median(v) FROM t GROUP BY ROLLUP (a, b, c)", "sum(v) FROM t GROUP BY CUBE (a, b)",
                            "sum(v) FROM t GROUP BY GROUPING SETS ((a, b), (a), (a), ())"}) {
    EXPECT_THAT(all_plans(std::string("SELECT a, b, ") + other), ::testing::Not(::testing::HasSubstr("a level of")));
  }
}

TEST_F(Regrouping, DistinctValuesAreGroupedFirst) {
  for (const char* keys : {"a, c", "v", "()"}) {
    for (const char* rows : {"true", "i % 5001 = 5000"}) {
      const std::string sql = std::format(
          "SELECT count(DISTINCT v), count(*), sum(DISTINCT v), avg(price), max(c) FROM t WHERE {} GROUP BY {}", rows,
          keys);
      EXPECT_THAT(all_plans(sql), ::testing::ContainsRegex("by [^\n]*v\n")) << sql;
    }
  }
}

}  // namespace
}  // namespace merganser::testing
