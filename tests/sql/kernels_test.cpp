// Our own grouping and arithmetic, at sizes and values that the fuzzer's small tables do not reach.

#include <gtest/gtest.h>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

// A join keeps a single segment from leaving the whole statement to DuckDB.
std::string over_joined_rows(const std::string& select, const std::string& rest = "") {
  return "SELECT " + select + " FROM big JOIN one ON big.zero = one.zero " + rest;
}

const TableSpec kOne{"one", "SELECT 0 AS zero", 1};

TEST(Grouping, MergesTablesThatFilledUp) {
  Scenario tables({kOne,
                   {"big",
                    "SELECT i, i // 1000000 AS zero, nullif(hash(i) % 300000, 5) AS scattered, i // 4 AS clustered,"
                    " nullif(repeat('x', i % 3 * 9) || hash(i, 1) % 70000, '7') AS text,"
                    " (i % 1000 - 500)::HUGEINT * 18446744073709551616 AS wide,"
                    " nullif(i % 1001, 0)::DECIMAL(12, 2) AS price FROM range(700000) t(i)"}});
  for (const std::string keys : {"scattered", "clustered", "text", "wide, i % 2 = 0", "text, clustered % 3"}) {
    const std::string sql = "SELECT count(*), sum(hash(g)) FROM (" +
                            over_joined_rows(keys + ", count(*), count(price), sum(price), min(i), max(price), avg(i)",
                                             "GROUP BY " + keys) +
                            ") g";
    tables.check(1, sql);
    EXPECT_GT(tables.check(2, sql, set("memory_limit", "64MiB")).peak_memory_bytes.at(0), 0);
  }
}

TEST(Arithmetic, OverflowsExactlyWhereDuckDBDoes) {
  Scenario tables({kOne,
                   {"big",
                    "SELECT i // 1000000 AS zero, nullif(i - 3000, 17)::INTEGER AS small,"
                    " (i - 3000) * 3074457345618258 AS large, ((i - 3000) * 333333333333333)::DECIMAL(18, 0) AS money"
                    " FROM range(6001) t(i)"}});
  for (const char* fits : {"small + 2147480647", "small - 2147480648", "small * 715827", "large + 1807", "large - 1808",
                           "small * small", "money + 999::DECIMAL(18, 0)", "money * 1::DECIMAL(1, 0)", "large"}) {
    const std::string sql = over_joined_rows(std::format("sum({0}), sum(hash({0})), count({0}), avg({0})", fits));
    ASSERT_FALSE(tables.reference().run(sql).error) << sql;
    for (const int segments : {1, 2}) {
      tables.check(segments, sql);
    }
  }
  for (const char* overflows :
       {"small + 2147480648", "small - 2147480649", "small * 715828", "large + 1808", "large - 1809", "large * small",
        "money + 1000::DECIMAL(18, 0)", "money * 2::DECIMAL(1, 0)"}) {
    const std::string sql = over_joined_rows(std::format("max({})", overflows));
    ASSERT_TRUE(tables.reference().run(sql).error) << sql;
    EXPECT_NE(tables.session(2).run(sql).error.value_or("").find("Overflow"), std::string::npos) << sql;
  }
}

TEST(Grouping, GrowsItsTableWhenKeysComeBack) {
  Scenario tables({{"t", "SELECT hash(i) % 400000 AS k, i FROM range(2000000) t(i)"}});
  const Profile profile =
      tables.check(1, "SELECT count(*), sum(hash(k, n)) FROM (SELECT k, sum(i) AS n FROM t GROUP BY k)", {});
  EXPECT_FALSE(profile.stages.empty());
}

TEST(Grouping, KeepsEachGroupsFirstValueWhereRowsWouldPassItsTable) {
  Scenario tables({{"t", "SELECT hash(i % 450000) AS k, i FROM range(1000000) t(i)", 1}});
  tables.check(1, "SELECT count(*), sum(i) FROM (SELECT first(i) AS i FROM t GROUP BY k)", set("threads", "1"));
}

TEST(Grouping, FormsSetsFromOneFirstPhase) {
  Scenario tables({{"t", "SELECT nullif(i % 5, 0) AS a, 'b' || nullif(i % 7, 0) AS b, i FROM range(5000) t(i)"}});
  for (const std::string condition : {"i >= 0", "hash(i) = 1"}) {
    const Profile profile =
        tables.check(1,
                     "SELECT a, b, grouping(a, b), count(*), avg(i) FILTER (i % 2 = 0), min(b || i) FROM t WHERE " +
                         condition + " GROUP BY CUBE (a, b)",
                     {});
    EXPECT_NE(profile.stages.at(0).plan.find("Partial"), std::string::npos);
  }
}

// With the algorithm that DuckDB takes when its optimizer is off, this would add 10^11 numbers.
TEST(TextSearch, FindsWhatDuckDBFindsAtEveryLengthAndPlace) {
  Scenario tables({{"t",
                    "SELECT i, CASE WHEN i % 50 > 0 THEN translate(md5(i::VARCHAR) || md5((-i)::VARCHAR),"
                    " '0123456789cdef', 'aaabbbbé%_aabb')[:i % 65] END AS s FROM range(20000) t(i)"}});
  for (const char* test :
       {"s LIKE '%abba%baab%'", "s NOT LIKE '%ééa%b%'", "s LIKE 'ab%%ba%ab'", "s LIKE 'a%a%a'", "s LIKE '%a_b%é%'",
        "contains(s, 'a%_')", "s LIKE '%bbbbbbb%'", "upper(s) COLLATE nocase LIKE '%ab%ba%'"}) {
    tables.check(2, std::format("SELECT count(*), sum(i) FROM t WHERE {}", test));
    tables.check(2, std::format("SELECT {}, sum(i) FROM t GROUP BY 1", test));
  }
}

TEST(NullLogic, AgreesWithDuckDBOnFlatPaddedAndMarkedRows) {
  Scenario tables(
      {{"t",
        "SELECT i, CASE WHEN hash(i) % 3 > 0 THEN i % 700 END AS k, CASE WHEN i > 9000 THEN i % 2 = 0 END AS flag,"
        " nullif(i % 5, 2)::DOUBLE AS f, to_days(nullif(i % 4, 1)::INTEGER) AS span FROM range(20000) t(i)"},
       {"u", "SELECT i * 2 AS k, nullif(i % 7, 0)::SMALLINT AS v, [i] AS items FROM range(300) t(i)"}});
  for (const char* rest :
       {"", "WHERE flag OR v > 5", "WHERE NOT flag OR v IS NULL", "WHERE NOT (flag OR v > 5)", "WHERE v IS NULL",
        "WHERE t.k NOT IN (SELECT k FROM u)", "WHERE t.k NOT IN (SELECT v FROM u)",
        "WHERE t.k IN (SELECT v FROM u) OR t.i NOT IN (SELECT k FROM u)", "WHERE coalesce(f, 4) > 3"}) {
    for (const int segments : {1, 2}) {
      tables.check(segments, std::format("SELECT count(*), count(v), count(items), count(flag), avg(t.k), avg(u.k),"
                                         " sum(hash(i, coalesce(v, 9::SMALLINT), coalesce(flag, true), coalesce(f, -1),"
                                         " coalesce(span, INTERVAL 1 HOUR), coalesce(t.k::HUGEINT, 7), NOT flag))"
                                         " FROM t LEFT JOIN u ON t.k = u.k {}",
                                         rest));
    }
  }
}

TEST(Windows, TakeALongFrameInOnePass) {
  Scenario tables({{"t", "SELECT i FROM range(500000) t(i)"}});
  tables.check(2, "SELECT sum(s) FROM (SELECT sum(i) OVER (PARTITION BY i % 2 ORDER BY i) AS s FROM t)", {});
}

TEST(Joins, PassASmallTablesStringsOnAsADictionary) {
  Scenario tables(
      {{"facts", "SELECT i, i % 3100 AS k FROM range(60000) t(i)"},
       {"names",
        "SELECT i AS k, CASE WHEN i % 9 > 0 THEN repeat('name ', i % 6) || i % 50 END AS name FROM range(3000) t(i)"}});
  for (const int segments : {1, 3}) {
    tables.check(segments, "SELECT name, upper(name), sum(i) FROM facts JOIN names USING (k) GROUP BY ALL", {});
    tables.check(segments, "SELECT sum(hash(i, b.k)) FROM facts JOIN names a USING (k) JOIN names b ON a.name = b.name",
                 {});
  }
}

TEST(Asof, NeverMatchesANullKey) {
  Scenario tables(
      {{"l",
        "SELECT i AS id, nullif(i % 5, 0) AS a, nullif(i % 3, 0) AS b, nullif(i % 7, 0) AS t FROM range(300) t(i)"},
       {"r",
        "SELECT i AS id, nullif(i % 5, 0) AS a, nullif(i % 3, 0) AS b, nullif(i % 7, 0) AS t FROM range(105) t(i)"}});
  // DuckDB's own ASOF join gets this wrong.
  const std::string on = "l.a = r.a AND l.b = r.b AND l.t >= r.t";
  const Answer expected =
      tables.reference().run("SELECT l.id, (SELECT arg_max(r.id, r.t) FROM r WHERE " + on + ") FROM l");
  for (const int segments : {1, 3}) {
    const Answer actual =
        tables.session(segments).run("SELECT l.id, r.id FROM l ASOF LEFT JOIN r ON " + on, planned("redistribute"));
    EXPECT_EQ(difference(expected, actual, Order::kAny), std::nullopt);
  }
}

TEST(Exchange, CompressesOnSlowLinksOnly) {
  Scenario tables({{"t", "SELECT i AS id, 'the same long text ' || i % 10 AS text FROM range(50000) t(i)"}});
  const std::string sql = "SELECT count(*), max(l.text || r.text) FROM t l JOIN t r ON l.id = r.id";
  const auto moved_at = [&](const char* bandwidth) {
    return tables.check(3, sql, planned("redistribute") | set("link_bandwidth", bandwidth)).bytes_moved;
  };
  EXPECT_EQ(moved_at("125000000"), moved_at("10000000000"));
  EXPECT_LT(moved_at("12500000") * 3, moved_at("125000000"));
}

}  // namespace
}  // namespace merganser::testing
