// Groupings whose states hold pointers, grouping sets, and filters, on our table.

#include <gtest/gtest.h>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

std::string summed(const std::string& query) { return "SELECT count(*), sum(hash(g)) FROM (" + query + ") g"; }

TEST(Grouping, RunsEveryKindOfStateWhetherOrNotItsTableFills) {
  Scenario tables(
      {{"t",
        "SELECT i, nullif(hash(i) % 700, 5) AS k, nullif(repeat('x', i % 5 * 9) || hash(i, 1) % 900, '7') AS s"
        " FROM range(20000) t(i)"}});
  for (const std::string calls :
       {"min(s), max(s), sum(i)", "max([s, s]), min({'a': s}), arg_max(s, i), min(s, 2)",
        "string_agg(s, '|' ORDER BY i), list(s ORDER BY i DESC), first(s ORDER BY i)",
        "list_sort(list(s)), length(string_agg(s)), median(i), quantile_disc(s, 0.3), histogram(i % 3)",
        "max(s) FILTER (i % 3 = 0), count(*) FILTER (s > '5'), list(i ORDER BY i) FILTER (i < 100)",
        "sum(i) FILTER (s > '5'), count(*) FILTER (false)", "max(s), min([s]), count(DISTINCT i % 9)"}) {
    for (const std::string keys : {"k", "ROLLUP (k, i % 2)"}) {
      const std::string sql = summed(std::format("SELECT k, {} FROM t GROUP BY {}", calls, keys));
      for (const int segments : {1, 3}) {
        tables.check(segments, sql);
        tables.check(segments, sql, set("debug_force_spill", "on"));
      }
    }
  }
}

TEST(Grouping, SpillsLongStringsWithinTheLimit) {
  Scenario tables({{"t", "SELECT i FROM range(60000) t(i)"}});
  for (const std::string call : {"max(s)", "string_agg(s)", "any_value(s)", "list(s)"}) {
    const std::string sql =
        summed("SELECT i, " + call + " FROM (SELECT i, repeat('x', 1000) || i AS s FROM t) GROUP BY i");
    EXPECT_GT(tables.check(1, sql, set("memory_limit", "40MB")).spilled_bytes, 30'000'000) << call;
  }
}

TEST(Grouping, GivesEachSetItsRowsAlsoOverNoInput) {
  Scenario tables({{"t", "SELECT i, i % 3 AS a, nullif(i % 4, 0) AS b, 'c' || i % 2 AS c FROM range(5000) t(i)"}});
  for (const std::string sets : {"CUBE (a, b, c)", "CUBE (a, b, c), ROLLUP (a)",
                                 "GROUPING SETS ((a, b, c), (), (), (a, b, c))", "a, ROLLUP (b, c)"}) {
    for (const std::string rows : {"t", "t WHERE hash(i) = 0"}) {
      for (const int segments : {1, 3}) {
        tables.check(
            segments,
            std::format(
                "SELECT a, b, c, grouping(c, a), grouping(b), count(*), sum(i), max(c || i) FROM {} GROUP BY {}", rows,
                sets));
      }
    }
  }
}

}  // namespace
}  // namespace merganser::testing
