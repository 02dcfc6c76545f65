// Windows with no partition and ungrouped quantiles run on all segments.

#include <gmock/gmock.h>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr int kSpreadRows = 9000;

class Spread : public ::testing::Test {
 protected:
  Profile check_spread(const std::string& sql, Order order = Order::kAny) {
    SCOPED_TRACE(sql);
    tables.check(8, sql, adapt_by_cost(), order);
    Profile profile = tables.check(3, sql, adapt_by_cost(), order);
    EXPECT_THAT(profile.single_segment_operators, IsEmpty());
    return profile;
  }

  Scenario tables{{{"t", std::format("SELECT i AS id, nullif((hash(i) % 700)::INTEGER, 5) AS v, i % 2 AS half,"
                                     " CASE WHEN i > 7000 THEN (i % 91 / 7)::DECIMAL(9, 2) END AS late,"
                                     " 'a name that is long ' || hash(i, 1) % 50 AS name,"
                                     " DATE '2020-01-01' + (i % 333)::INTEGER AS day FROM range({}) t(i)",
                                     kSpreadRows)}}};
};

TEST_F(Spread, RanksAndRunningTotalsKeepTheirTies) {
  for (const char* order : {"v", "v DESC NULLS FIRST", "name, half DESC", "half", "late"}) {
    check_spread(std::format(
        "SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, sum(late) OVER w,"
        " count(v) FILTER (half = 1) OVER w, min(name) OVER w, max(late) OVER w FROM t WINDOW w AS (ORDER BY {})",
        order));
  }
}

TEST_F(Spread, NumbersAndNeighboursCrossTheSegmentsEdges) {
  for (const char* rows : {"t", "(FROM t WHERE id % 1500 = 0)", "(FROM t WHERE id % 9001 = 77)"}) {
    check_spread(
        std::format("SELECT id, row_number() OVER w, ntile(7) OVER w, ntile(100000) OVER w, lag(name) OVER w, lead(v, "
                    "3, -1) OVER w,"
                    " lag(id, -2) OVER w, lag(day, 5, day) OVER w, sum(v) OVER (w ROWS UNBOUNDED PRECEDING) FROM {}"
                    " WINDOW w AS (ORDER BY v, id)",
                    rows));
  }
}

TEST_F(Spread, WindowsWithNoOrderFollowTheFiles) {
  check_spread("SELECT id, row_number() OVER (), lag(name, 2) OVER (), sum(v) OVER (ROWS UNBOUNDED PRECEDING) FROM t",
               Order::kSame);
  check_spread(
      "SELECT id, v / sum(v) OVER (), avg(late) OVER (), max(name) OVER (), rank() OVER (ORDER BY v),"
      " row_number() OVER (ORDER BY day, id) FROM t");
}

TEST_F(Spread, EachSegmentSortsItsShareOfAWindow) {
  const Profile profile = check_spread("SELECT id, row_number() OVER (ORDER BY v, id) FROM t", Order::kSame);
  const auto stage = std::ranges::find(profile.stages, "each stretch's window", &StageProfile::purpose);
  ASSERT_NE(stage, profile.stages.end());
  EXPECT_LT(std::ranges::max(stage->rows_per_segment), kSpreadRows / 2);
}

TEST_F(Spread, OtherWindowsAndFewRowsStayOnOneSegment) {
  EXPECT_THAT(tables.check(3, "SELECT id, sum(v) OVER (ORDER BY id ROWS 2 PRECEDING) FROM t", adapt_by_cost())
                  .single_segment_operators,
              ElementsAre("window"));
  EXPECT_THAT(tables.check(3, "SELECT id, rank() OVER (ORDER BY v) FROM t").single_segment_operators,
              ElementsAre("window"));
}

TEST_F(Spread, QuantilesAreExact) {
  for (const char* rows : {"t", "(FROM t WHERE id > 0)", "(FROM t WHERE id % 1000 = 1)"}) {
    check_spread(
        std::format("SELECT median(v), median(late), median(day), median(half), count(*), max(name),"
                    " quantile_cont(id / 7, [0, 0.37, 1]), quantile_disc(id, [0.9, 0.1]),"
                    " median(v) FILTER (half = 1), median(v) FILTER (v < 0) FROM {}",
                    rows));
  }
}

TEST_F(Spread, FewValuesTravelForAMedian) {
  const Profile profile = check_spread("SELECT median(hash(id) >> 20) FROM t");
  EXPECT_LT(profile.bytes_moved, kSpreadRows * sizeof(std::int64_t) / 2);
}

TEST_F(Spread, ApproximateQuantilesMergeTheirDigests) {
  check_spread(
      "SELECT approx_quantile(id, 0.5) BETWEEN 4400 AND 4600, approx_quantile(id, [0.1])[1] BETWEEN 850 AND 950,"
      " approx_quantile(v, 0.5) FILTER (v < 0) FROM t");
  check_spread("SELECT column_name, min, max, count, q25 IS NULL FROM (SUMMARIZE t)");
}

}  // namespace
}  // namespace merganser::testing
