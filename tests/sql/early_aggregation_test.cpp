#include "sql/market.h"

namespace merganser::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

using EarlyAggregation = MarketTest;
INSTANTIATE_TEST_SUITE_P(Segments, EarlyAggregation, ::testing::Values(1, 3));

// Some 20 orders and 20 visits for each of a tenth of the customers.
std::string over_fan_out(const std::string& select, const std::string& type = "INNER", const std::string& rest = "") {
  return std::format(
      "SELECT {0} FROM (FROM customers WHERE number % 10 = 0) c {1} JOIN orders o ON o.customer = c.id"
      " {1} JOIN visits v ON v.customer = c.id {2}",
      select, type, rest);
}

TEST_P(EarlyAggregation, EveryMovableAggregateKeepsItsValue) {
  const std::string aggregates =
      "count(*), count(o.amount), sum(o.amount), avg(o.amount), avg(v.seconds), sum(o.amount::DECIMAL(12, 2)),"
      " avg(o.amount::DECIMAL(12, 2)), sum(v.seconds::DOUBLE), min(o.code), max(v.seconds), bit_or(v.seconds),"
      " sum(c.number), sum(o.amount) FILTER (o.store < 100), count(DISTINCT c.city)";
  for (const std::string type : {"INNER", "LEFT"}) {
    for (const std::string groups : {"", "GROUP BY c.city", "GROUP BY ROLLUP (c.city, c.number % 3)"}) {
      const Profile profile = check(over_fan_out(aggregates, type, groups), {});
      const RegionProfile& region = profile.regions.at(0);
      EXPECT_THAT(region.rules, Contains("aggregate_early")) << type << groups;
      EXPECT_GT(region.early_aggregations.at(0).rows_in, 5 * region.early_aggregations.at(0).rows_out);
      EXPECT_LT(most_joined_rows(profile), 10'000);
    }
  }
}

TEST_P(EarlyAggregation, APaddedRowCountsOnceAndIsSeenByCoalesce) {
  const Profile profile = check(
      over_fan_out("count(*), count(v.id), sum(coalesce(v.seconds, 5)), count(*) FILTER (v.id IS NULL)", "LEFT"), {});
  EXPECT_EQ(profile.regions.at(0).early_aggregations.at(0).input, "orders");
}

TEST_P(EarlyAggregation, AnArgumentNeverFailsOnARowThatTheJoinDrops) {
  // The cast fails for any customer with no visits.
  const std::string sql =
      "SELECT sum((CASE WHEN c.number < 3000 THEN '1' ELSE c.name END)::INTEGER) FROM customers c"
      " JOIN visits v ON v.customer = c.id JOIN orders o ON o.customer = c.id";
  EXPECT_THAT(check(sql, no_filters()).regions.at(0).rules, Contains("aggregate_early"));
}

TEST_P(EarlyAggregation, ASumNearTheLimitOfItsArgumentIsExact) {
  const std::string sql =
      "SELECT sum(o.huge), avg(o.huge) FROM (SELECT customer, 9223372036854775807 - id AS huge FROM orders) o"
      " JOIN visits v USING (customer)";
  EXPECT_THAT(check(sql, {}).regions.at(0).rules, Contains("aggregate_early"));
}

TEST_P(EarlyAggregation, RowsAreSummedByTheKeyBeforeTextsWidenThem) {
  const Profile profile = check(
      "SELECT c.id, c.name, c.name || '@', c.city, sum(o.amount) FROM orders o JOIN"
      " (SELECT id, city, repeat(name, 3) AS name FROM customers) c ON o.customer = c.id GROUP BY ALL",
      {});
  EXPECT_EQ(profile.regions.at(0).early_aggregations.at(0).rows_out, 4000);
}

TEST_P(EarlyAggregation, AChainIsCountedStepByStep) {
  const Profile profile = check(
      "WITH edges AS NOT MATERIALIZED (SELECT store AS source, product % 400 AS target FROM orders WHERE id < 3000)"
      " SELECT count(*) FROM edges a JOIN edges b ON a.target = b.source JOIN edges c ON b.target = c.source"
      " JOIN edges d ON c.target = d.source",
      {});
  EXPECT_LE(most_joined_rows(profile), 3000);
}

TEST_P(EarlyAggregation, ASideThatOnlyProvesAMatchIsASemiJoin) {
  for (const std::string select : {"DISTINCT c.city", "count(DISTINCT c.name), max(c.number)"}) {
    const Profile profile = check(over_fan_out(select), {});
    EXPECT_THAT(profile.joins, Contains(::testing::Field(&JoinProfile::type, HasSubstr("semi")))) << select;
    EXPECT_LT(most_joined_rows(profile), 10'000);
  }
}

TEST_P(EarlyAggregation, NothingIsReducedForAnAggregateThatMustSeeEveryRow) {
  for (const std::string select : {"count(*), median(o.amount)", "len(list(v.seconds))", "sum(o.amount::HUGEINT)"}) {
    const RegionProfile region = check(over_fan_out(select), {}).regions.at(0);
    EXPECT_THAT(region.early_aggregations, IsEmpty()) << select;
    EXPECT_THAT(region.aggregation_reason, HasSubstr("every joined row"));
  }
}

TEST_P(EarlyAggregation, ItIsDeclinedWhereNothingShrinksAndCanBeTurnedOff) {
  const RegionProfile unique = check("SELECT count(*) FROM orders JOIN visits USING (id)", {}).regions.at(0);
  EXPECT_THAT(unique.rules, Not(Contains("aggregate_early")));
  EXPECT_THAT(unique.aggregation_reason, HasSubstr("joining first"));
  EXPECT_GT(most_joined_rows(check(over_fan_out("count(*)"), set("early_aggregation", "off"))), 100'000);
}

}  // namespace
}  // namespace merganser::testing
