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

TEST_P(EarlyAggregation, ArithmeticMovesOnlyIfItsTypesKeepItFromOverflowing) {
  const auto groups_orders = [&](const std::string& argument) {
    const RegionProfile region = check(over_fan_out("sum(" + argument + ")"), {}).regions.at(0);
    return std::ranges::any_of(region.early_aggregations, [](const EarlyAggregationProfile& early) {
      return early.input.find("orders") != std::string::npos && early.rows_in > 5 * early.rows_out;
    });
  };
  EXPECT_TRUE(groups_orders("o.amount::BIGINT * 3 - o.store"));
  EXPECT_TRUE(groups_orders("o.amount::DECIMAL(12, 2) - o.product * 1.5"));
  EXPECT_FALSE(groups_orders("o.amount * o.store"));
}

// Each customer's wide columns, some of which are NULL, with the customer's orders.
std::string wide_groups(const std::string& select, const std::string& rest = "", const std::string& key = "id") {
  return std::format(
      "SELECT {} FROM orders o JOIN (SELECT {} AS id, nullif(city, 1) AS city, repeat(name, 12) AS name, [number] AS "
      "list"
      " FROM customers) c ON o.customer IS NOT DISTINCT FROM c.id GROUP BY ALL {}",
      select, key, rest);
}

TEST_P(EarlyAggregation, ColumnsThatAKeyDeterminesAreFetchedAfterTheGrouping) {
  for (const std::string select :
       {"c.name, c.id, sum(o.amount), c.city, c.list", "o.store % 2, c.id, c.name, median(o.amount), min(c.name)"}) {
    const Profile profile =
        check(wide_groups(select, "", "if(number = 7, NULL, id)"), set("switch_min_saving_ms", "0"));
    if (profile.regions.at(0).early_aggregations.empty()) {
      EXPECT_THAT(profile.regions.at(0).rules, Contains("group_by_key")) << select;
    }
    EXPECT_THAT(profile.regions.at(0).key_grouping_reason, HasSubstr("by the key alone")) << select;
  }
}

TEST_P(EarlyAggregation, UnderALimitOnlyTheWinnersColumnsAreFetched) {
  for (const std::string order : {"total DESC, c.id", "c.city, total, c.id"}) {
    const Profile profile =
        check(wide_groups("c.id, c.name, c.city, sum(o.amount) AS total", "ORDER BY " + order + " LIMIT 7 OFFSET 2"),
              set("switch_min_saving_ms", "0"));
    EXPECT_THAT(profile.regions.at(0).rules, Contains("group_by_key")) << order;
    EXPECT_EQ(profile.joins.back().build_rows, 9);
  }
}

TEST_P(EarlyAggregation, AKeyThatIsNearlyUniqueDeterminesNothing) {
  for (const std::string key : {"if(number = 7, (hash(8::BIGINT) >> 1)::BIGINT, id)", "if(number < 2, NULL, id)"}) {
    const RegionProfile region =
        check(wide_groups("c.id, c.name, count(*) AS n", "ORDER BY n DESC, c.id LIMIT 5000", key),
              set("switch_min_saving_ms", "0"))
            .regions.at(0);
    EXPECT_THAT(region.key_grouping_reason, HasSubstr("not unique")) << key;
  }
}

TEST_P(EarlyAggregation, AGroupingOnAJoinsUniqueKeySharesItsTable) {
  const auto shares = [&](const std::string& groups, const std::string& table) {
    const std::string sql = std::format(
        "SELECT {}, count(*), sum(o.amount * c.number), avg(o.store) FILTER (o.amount > 9) FROM orders o JOIN {} c"
        " ON o.customer = c.id GROUP BY ALL",
        groups, table);
    return check(sql, set("join_order", "planned")).joins.at(0).groups_in_table;
  };
  EXPECT_TRUE(shares("c.name, o.customer, c.city", "customers"));
  EXPECT_TRUE(shares("c.id", "(FROM customers WHERE number < 50)"));
  EXPECT_FALSE(shares("c.name", "customers"));
  EXPECT_FALSE(shares("c.id, o.store", "customers"));
  EXPECT_FALSE(shares("c.id", "(FROM customers UNION ALL FROM customers)"));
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

TEST_P(EarlyAggregation, ASetOperationWithoutAllNeedsNoDuplicates) {
  for (const std::string operation : {"UNION", "INTERSECT", "EXCEPT"}) {
    const auto joined_rows = [&](const std::string& all) {
      return most_joined_rows(check(
          std::format("{} {} {} SELECT city FROM stores WHERE id < 20", over_fan_out("c.city"), operation, all), {}));
    };
    EXPECT_LT(joined_rows(""), 10'000) << operation;
    EXPECT_GT(joined_rows("ALL"), 100'000) << operation;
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
