// A LIMIT stops the work below it, wherever the rows that it drops are not needed.

#include <gtest/gtest.h>

#include <numeric>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

std::uint64_t most_rows_held(const Profile& profile) {
  std::uint64_t most = 0;
  for (const StageProfile& stage : profile.stages) {
    most = std::max(most, std::reduce(stage.rows_per_segment.begin(), stage.rows_per_segment.end()));
  }
  return most;
}

TEST(FirstRows, AreAllThatALargeJoinHolds) {
  Scenario tables({{"a", "SELECT i FROM range(20000) t(i)"}, {"b", "SELECT i FROM range(50) t(i)"}});
  for (const std::string join : {"JOIN", "FULL JOIN"}) {
    for (const std::string window : {"1", "row_number() OVER ()", "lead(1, 5) OVER ()"}) {
      for (const std::string limit : {"10", "(SELECT 10)", "(SELECT max(i) FROM b) OFFSET (SELECT 3) + 1"}) {
        const std::string sql =
            std::format("SELECT count(*), sum(w) FROM (SELECT {} AS w FROM a {} b ON a.i % 2 = b.i % 2 LIMIT {})",
                        window, join, limit);
        EXPECT_LT(most_rows_held(tables.check(3, sql, set("planned_motion", "broadcast"))), 10000) << sql;
      }
    }
  }
}

TEST(FirstRows, SeeAllTheRowsThatTheirWindowNeeds) {
  Scenario tables({{"a", "SELECT i FROM range(20000) t(i)"}});
  for (const std::string window :
       {"count(*) OVER ()", "lead(i, 9000) OVER ()", "lag(i, -7) OVER ()", "lead(i) OVER ()"}) {
    for (const std::string limit : {"5", "(SELECT 5) OFFSET 2", "(SELECT NULL) OFFSET 19990"}) {
      tables.check(3, std::format("SELECT i, {} FROM a LIMIT {}", window, limit), {}, Order::kAny);
    }
  }
}

TEST(FirstRows, OfEachGroupAreAllThatMove) {
  Scenario tables(
      {{"a", "SELECT i, i % 50 AS g, nullif(hash(i) % 400, 3) AS v, 'a long name ' || v AS s FROM range(60000) t(i)"}});
  for (const std::string function :
       {"row_number() OVER (PARTITION BY g ORDER BY v DESC, i) = 1", "rank() OVER (PARTITION BY g ORDER BY v) <= 5",
        "rank() OVER (PARTITION BY g ORDER BY s DESC NULLS FIRST) < 3", "row_number() OVER (ORDER BY s, i) <= 200"}) {
    EXPECT_LT(most_rows_held(tables.check(3, "FROM a QUALIFY " + function)), 5000) << function;
    tables.check(1, "FROM a QUALIFY " + function);
  }
}

TEST(FirstRows, OfAWideTableAreFoundByTheirKeysAlone) {
  Scenario tables({{"a",
                    "SELECT i, CASE WHEN i % 1000 > 0 THEN (hash(i) % 40000)::INTEGER END AS v, v / 3 AS d,"
                    " CASE WHEN i < 2 THEN i END AS rare, 'x' || v AS x, 'y' || i AS y, 'z' || i AS z, [i] AS l"
                    " FROM range(300000) t(i)"}});
  for (const std::string order : {"v DESC, i", "v NULLS FIRST, i DESC", "d, i", "x DESC, i", "rare, i"}) {
    for (const std::string where : {"", "WHERE i % 3 <> 2 AND y <> 'y7'"}) {
      const std::string sql = std::format("FROM a {} ORDER BY {} LIMIT 3 OFFSET 1", where, order);
      const Profile profile = tables.check(3, sql, adapt_by_cost(), Order::kSame);
      if (where.empty()) {
        EXPECT_EQ(profile.stages.at(0).purpose, "first keys of each segment") << sql;
      }
    }
  }
}

TEST(Recursion, CountsTheRowsOfItsJoins) {
  Scenario tables({{"edges", "SELECT i AS a, i + 1 AS b FROM range(100) t(i)"}});
  for (const int segments : {1, 3}) {
    const JoinProfile join = tables.check_join(
        segments, "WITH RECURSIVE r(n) AS (SELECT 90::BIGINT UNION ALL SELECT b FROM r JOIN edges ON a = n) FROM r");
    EXPECT_EQ(join.output_rows_per_segment.at(0), 10);
    EXPECT_GT(join.probe_rows, 0);
  }
}

}  // namespace
}  // namespace merganser::testing
