#include <gmock/gmock.h>

#include "sql/scenario.h"
#include "sql/shop.h"

namespace merganser::testing {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int kFilterSegments = 4;

class Filters : public ::testing::Test {
 protected:
  JoinProfile events_joined(const std::string& type, const std::string& build, const std::string& condition) {
    return shop.check_join(kFilterSegments, checksum_of("events", type, build, condition), sides_as_written());
  }

  Scenario shop{shop_tables()};
};

TEST_F(Filters, CutTheBytesMovedFivefoldAlsoThroughAnotherJoin) {
  const char* snowflake =
      "SELECT count(*), sum(e.amount) FROM events e JOIN accounts a ON e.account_id = a.id"
      " JOIN regions r ON a.region_id = r.id WHERE r.name LIKE '%-17'";
  for (const char* sql : {kLooksLarge, snowflake}) {
    const Profile without = shop.check(kFilterSegments, sql, planned("redistribute") | no_filters());
    const Profile with = shop.check(kFilterSegments, sql, planned("redistribute"));
    EXPECT_LT(with.bytes_moved * 5, without.bytes_moved) << sql;
    EXPECT_THAT(without.joins, ::testing::Each(Field(&JoinProfile::filters, IsEmpty())));
  }
}

TEST_F(Filters, ReportTheRowsThatTheyRemove) {
  const JoinProfile join = shop.check_join(kFilterSegments, kLooksLarge);
  EXPECT_THAT(join.filters, Contains(Field(&FilterProfile::kinds, HasSubstr("bloom"))));
  EXPECT_THAT(join.filters, Contains(Field(&FilterProfile::rows_removed, Gt(350'000))));
  EXPECT_LT(join.probe_rows, 20'000);
}

TEST_F(Filters, PruneTheRowGroupsOfASortedKey) {
  // DuckDB cannot derive either range from statistics. The second is wide, so only its list of values helps.
  for (const char* build :
       {"(SELECT 200000 + hash(id) % 5000 AS id FROM regions)", "(SELECT hash(id) % 2 * 399000 AS id FROM regions)"}) {
    const JoinProfile join = events_joined("INNER", build, "l.id = r.id::BIGINT");
    ASSERT_EQ(join.filters.size(), 1);
    const FilterProfile& filter = join.filters[0];
    EXPECT_LT((filter.row_groups - filter.row_groups_removed) * 10, filter.row_groups) << build;
  }
}

TEST_F(Filters, PassThroughAGroupingKey) {
  const JoinProfile join =
      shop.check_join(kFilterSegments,
                      checksum_of("(SELECT account_id, sum(amount) AS id FROM events GROUP BY ALL)", "INNER",
                                  "(FROM accounts WHERE handle LIKE '%ab')", "l.account_id = r.id"),
                      sides_as_written());
  EXPECT_THAT(join.filters, Contains(Field(&FilterProfile::rows_removed, Gt(350'000))));
}

TEST_F(Filters, SwitchOffWhenTheyRejectLittle) {
  EXPECT_THAT(events_joined("INNER", "accounts", "l.account_id = r.id").filters,
              Contains(Field(&FilterProfile::switched_off, true)));
}

TEST_F(Filters, NeverThinASideWhoseUnmatchedRowsAreKept) {
  for (const char* type : {"LEFT", "FULL", "ANTI"}) {
    const JoinProfile join = events_joined(type, "(FROM accounts WHERE handle LIKE '%ab')", "l.account_id = r.id");
    EXPECT_THAT(join.filters, IsEmpty()) << type;
    EXPECT_EQ(join.probe_rows, 400'000) << type;
  }
}

TEST_F(Filters, AnEmptyBuildSideSkipsTheProbeScanWhereTheTypeAllows) {
  const std::string nobody = "(FROM accounts WHERE handle LIKE '%nobody')";
  for (const char* type : {"INNER", "RIGHT", "SEMI"}) {
    const JoinProfile join = events_joined(type, nobody, "l.account_id = r.id");
    EXPECT_EQ(join.probe_rows, 0) << type;
    EXPECT_THAT(join.filters, ::testing::Each(Field(&FilterProfile::rows_tested, 0))) << type;
  }
  EXPECT_EQ(events_joined("LEFT", nobody, "l.account_id = r.id").probe_rows, 400'000);
}

TEST(ImpliedFilters, ThinEachTableOfAnOrBeforeTheJoin) {
  Scenario tables({{"l", "SELECT i AS id, i % 1000 AS k, i % 7 AS n FROM range(9000) t(i)"},
                   {"p", "SELECT i AS k, nullif(i % 100, 0) AS size, i % 2 AS kind FROM range(1000) t(i)"}});
  const JoinProfile join = tables.check_join(1,
                                             "SELECT id FROM l, p WHERE (l.k = p.k AND size = 1 AND kind = 1 AND n < 2)"
                                             " OR (l.k = p.k AND size IS NULL AND n > 4)");
  EXPECT_EQ(join.build_rows, 20);
}

}  // namespace
}  // namespace merganser::testing
