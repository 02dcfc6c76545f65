// A join that is not one equality tests few pairs beyond those that match.

#include <gtest/gtest.h>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

constexpr std::uint64_t kRows = 3000;
constexpr auto kJoinTypes = std::to_array<const char*>({"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"});

// There are three keys. A few intervals are long, and every column has NULLs.
std::string spans(int seed) {
  return std::format(
      "SELECT i AS id, nullif(i % 4, 3) AS k, nullif((hash(i, {0}) % 20000)::INTEGER, 7) AS low,"
      " CASE WHEN i % 97 > 0 THEN low + i % 9 + (i % 1000 = 1)::INTEGER * 15000 END::INTEGER AS high,"
      " nullif((hash(i, {0}, 1) % 5000)::INTEGER, 11) AS card, nullif(i % 499, 5) = 0 AS urgent FROM range({1}) t(i)",
      seed, kRows);
}

class ResidualIndex : public ::testing::Test {
 protected:
  // Checks the rows with either side in the table, and returns the most pairs that a join tested.
  std::uint64_t pairs_tested(const char* type, const std::string& condition) {
    SCOPED_TRACE(std::format("{} JOIN ON {}", type, condition));
    const std::string sql = checksum_of("a", type, "b", condition);
    tables.check(3, sql, adapt_by_cost());
    tables.check(3, sql, set("debug_force_spill", "on"));
    return tables.check_join(1, sql, sides_as_written()).pairs_tested;
  }

  Scenario tables{{{"a", spans(1)}, {"b", spans(2)}}};
};

TEST_F(ResidualIndex, ServesAnEqualityWithARange) {
  for (const char* type : kJoinTypes) {
    for (const char* range : {"l.low BETWEEN r.low AND r.high", "r.low BETWEEN l.low AND l.high",
                              "l.low < r.high AND l.high > r.low", "l.low >= r.low - 2 AND l.low < r.low + 2"}) {
      const std::uint64_t pairs = pairs_tested(type, std::string("l.k = r.k AND ") + range);
      EXPECT_GT(pairs, 0);
      EXPECT_LT(pairs, 2 * kRows) << type << range;
    }
  }
}

TEST_F(ResidualIndex, ServesAnOrOfEqualitiesAndYieldsEachPairOnce) {
  for (const char* type : kJoinTypes) {
    for (const char* either :
         {"l.low = r.low OR l.card = r.card", "l.id = r.id OR l.id = r.id + 0 * r.k OR l.card = r.low",
          "l.k = r.k AND (l.low = r.low OR l.card IS NOT DISTINCT FROM r.card)",
          "l.card = r.card OR (l.urgent AND r.urgent) OR l.low BETWEEN r.low AND r.low + 1"}) {
      EXPECT_LT(pairs_tested(type, either), 4 * kRows) << type << either;
    }
  }
}

TEST_F(ResidualIndex, TestsAConditionOnOneSideOnceARow) {
  for (const char* type : {"LEFT", "RIGHT", "FULL", "ANTI"}) {
    for (const char* side : {"l.urgent", "r.urgent"}) {
      EXPECT_LT(pairs_tested(type, std::string("l.k = r.k AND ") + side), 2 * kRows) << type << side;
    }
  }
}

TEST_F(ResidualIndex, FindsOneWitnessWhicheverSideIsInTheTable) {
  for (const char* type : {"SEMI", "ANTI"}) {
    for (const char* condition : {"l.k = r.k AND l.low > r.low + 19000", "l.k = r.k AND l.low <= r.low",
                                  "l.k = r.k AND l.k * 2 <> r.k + r.id // 2999", "l.low BETWEEN r.low AND r.high"}) {
      EXPECT_LE(pairs_tested(type, condition), kRows) << type << condition;
    }
    const JoinProfile swapped = tables.check_join(
        1, checksum_of("(FROM a WHERE id < 300)", type, "b", "l.k = r.k AND l.low < r.low"), adapt_by_cost());
    EXPECT_TRUE(swapped.type.starts_with("right_"));
    EXPECT_LT(swapped.pairs_tested, 4 * kRows);
  }
}

TEST_F(ResidualIndex, ServesExistsWhereverItStands) {
  for (const char* test : {"EXISTS", "NOT EXISTS", "id % 2 = 0 OR EXISTS", "card % 2 IN"}) {
    for (const char* condition : {"r.k = l.k AND r.low > l.low + 9000", "l.low BETWEEN r.low AND r.high AND l.id > 9",
                                  "r.k = l.k AND r.id <> l.id"}) {
      const std::string sql =
          std::format("SELECT id FROM a l WHERE {} (SELECT r.card % 2 FROM b r WHERE {})", test, condition);
      tables.check(3, sql, adapt_by_cost());
      for (const JoinProfile& join : tables.check(1, sql).joins) {
        EXPECT_LE(join.output_rows_per_segment.at(0), kRows) << sql;
      }
    }
  }
}

TEST_F(ResidualIndex, ExistsWithAFilterIsOneJoin) {
  for (const char* test : {"EXISTS", "NOT EXISTS"}) {
    for (const char* condition : {"r.k = l.k", "r.k IS NOT DISTINCT FROM l.k", "r.low = l.low + 1 AND r.k = l.k"}) {
      const std::string sql =
          std::format("SELECT id FROM a l WHERE id > 5 AND {} (FROM b r WHERE {} AND r.id % 3 = 0)", test, condition);
      EXPECT_EQ(tables.check(3, sql, adapt_by_cost()).joins.size(), 1U) << sql;
    }
  }
}

TEST_F(ResidualIndex, KeepsEveryPairAtTheEdgesOfEachType) {
  for (const char* values :
       {("[-9223372036854775808, -9223372036854775807, 0, 9223372036854775805, 9223372036854775806, "
         "9223372036854775807]"),
        "[0, 1, 9223372036854775807, 9223372036854775808, 18446744073709551614, 18446744073709551615]::UBIGINT[]",
        "['-inf', '-1', '-0.0', '0.0', 'inf', 'nan']::DOUBLE[]",
        "['-nan', '-1e-40', '0', '1e-40', '3e38', 'nan']::FLOAT[]",
        "[-1e30, -1e29, -1, 1, 1e29, 1e30]::DECIMAL(38, 2)[]", "['', 'a', 'long prefix 1', 'long prefix 2', 'z', 'é']",
        "['-infinity', '1969-12-31', '1970-01-01', '2024-02-29', '2024-03-01', 'infinity']::TIMESTAMP[]"}) {
    const std::string rows =
        std::format("(SELECT id, k, ({0})[id % 7] AS x, ({0})[id // 7 % 7] AS y FROM a WHERE id < 200)", values);
    for (const char* condition : {"l.x < r.x", "l.x >= r.x", "l.x > r.x AND l.x <= r.y", "l.x <= r.x AND l.x > r.y"}) {
      tables.check(1, checksum_of(rows, "LEFT", rows, std::string("l.k = r.k AND ") + condition));
    }
    tables.check(1, checksum_of(rows, "ANTI", "(FROM " + rows + " WHERE id % 7 = 6 OR id % 7 = 0)",
                                "l.k > -r.k - 1 AND l.x <> r.x"));
  }
}

TEST_F(ResidualIndex, RaisesNoErrorForARowThatTheJoinNeverTests) {
  const std::string words = "(SELECT id, k, CASE WHEN k IS NULL THEN 'none' ELSE low::VARCHAR END AS low FROM a)";
  const std::string condition = "l.k = r.k AND (l.low::INTEGER = r.low OR l.id = r.id)";
  tables.check(1, checksum_of(words, "LEFT", "b", condition), sides_as_written());
}

TEST_F(ResidualIndex, ServesABandThatCanOverflowInsideARegion) {
  const Profile profile = tables.check(
      1, "SELECT l.k, count(*) FROM a l JOIN b r ON l.k = r.k AND l.low BETWEEN r.low - 2 AND r.low + 2 GROUP BY 1",
      adapt_by_cost());
  ASSERT_EQ(profile.regions.size(), 1);
  EXPECT_LT(profile.joins.at(0).output_rows_per_segment.at(0), kRows);
}

}  // namespace
}  // namespace merganser::testing
