#include <set>

#include "sql/market.h"

namespace merganser::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using JoinOrder = MarketTest;
INSTANTIATE_TEST_SUITE_P(Segments, JoinOrder, ::testing::Values(1, 3));

SettingValues joins_only() { return set("early_aggregation", "off"); }
SettingValues as_written() { return joins_only() | sides_as_written(); }

constexpr const char* kSameCity =
    "SELECT count(*), sum(o.amount) FROM customers c JOIN stores s ON c.city = s.city"
    " JOIN orders o ON o.customer = c.id AND o.store = s.id";
constexpr const char* kDeadEnd =
    "SELECT v.id, o.id, r.id FROM visits v JOIN orders o ON o.customer = v.customer"
    " JOIN recalls r ON r.product = o.product";

std::vector<FilterProfile> filters_of(const Profile& profile, const std::string& target) {
  std::vector<FilterProfile> found;
  for (const JoinProfile& join : profile.joins) {
    std::ranges::copy_if(join.filters, std::back_inserter(found),
                         [&](const FilterProfile& filter) { return filter.target.starts_with(target); });
  }
  return found;
}

TEST_P(JoinOrder, AJoinOnHeavyKeysIsPutOff) {
  const Profile profile = check(kSameCity, as_written());
  const RegionProfile& region = profile.regions.at(0);
  EXPECT_EQ(region.planned_order, "((customers stores) orders)");
  EXPECT_THAT(region.actual_order, ::testing::Not(HasSubstr("(customers stores)")));
  EXPECT_THAT(region.rules, ElementsAre("reorder_joins"));
  EXPECT_THAT(region.reason, HasSubstr(" against "));
  EXPECT_LE(most_joined_rows(profile), 80'000);
  EXPECT_EQ(rows_of_input(region, "stores"), 400);
  EXPECT_THAT(market.session(GetParam()).profile_text(), HasSubstr("Actual order    " + region.actual_order));
}

TEST_P(JoinOrder, ThePlannedOrderStandsWhenItIsToldToOrLosesByLittle) {
  const Profile planned = check(kSameCity, as_written() | set("join_order", "planned"));
  EXPECT_THAT(planned.regions, IsEmpty());
  EXPECT_GT(most_joined_rows(planned), 80'000);

  const RegionProfile region = check(kSameCity, as_written() | set("reorder_factor", "1000")).regions.at(0);
  EXPECT_EQ(region.actual_order, region.planned_order);
  EXPECT_THAT(region.rules, IsEmpty());
  EXPECT_THAT(region.reason, HasSubstr("within the factor"));
}

TEST_P(JoinOrder, ALostSummaryLeavesThePlannedOrder) {
  const RegionProfile region = check(kSameCity, as_written() | fault("drop_summary")).regions.at(0);
  EXPECT_EQ(region.actual_order, region.planned_order);
  EXPECT_THAT(region.reason, HasSubstr("summary was lost"));
}

TEST_P(JoinOrder, FootersShowThatTheLargestTableMatchesLittle) {
  const Profile profile = check(kDeadEnd, as_written());
  const RegionProfile& region = profile.regions.at(0);
  EXPECT_EQ(rows_of_input(region, "recalls"), 3);
  EXPECT_LT(rows_of_input(region, "orders"), 400);
  EXPECT_LT(most_joined_rows(profile), 10'000);
}

TEST_P(JoinOrder, EveryRandomOrderGivesTheSameRows) {
  const std::string sql =
      "SELECT o.id, c.name, v.id, s.city FROM (FROM orders WHERE id % 40 = 1) o JOIN customers c ON o.customer = c.id"
      " LEFT JOIN visits v ON v.customer = c.id AND v.seconds < o.amount // 20 JOIN stores s ON s.id = o.store"
      " ANTI JOIN recalls r ON r.product = o.product"
      " WHERE (v.id IS NULL OR v.id % 2 = s.id % 2) AND c.number NOT IN (SELECT id FROM stores)";
  std::set<std::string> orders;
  for (int seed = 1; seed <= 12; ++seed) {
    orders.insert(check(sql, set("debug_join_order", std::to_string(seed))).regions.at(0).planned_order);
  }
  EXPECT_GT(orders.size(), 5);
}

TEST_P(JoinOrder, APreservedSideFiltersItsLookupsButNeverTheOtherWay) {
  const RegionProfile region = check(
                                   "SELECT c.name, o.id, v.id FROM (FROM customers WHERE number % 1000 = 999) c"
                                   " LEFT JOIN orders o ON o.customer = c.id LEFT JOIN visits v ON v.customer = c.id",
                                   {})
                                   .regions.at(0);
  EXPECT_LT(rows_of_input(region, "orders"), 2000);
  EXPECT_LT(rows_of_input(region, "visits"), 2000);

  for (const std::string type : {"LEFT", "ANTI"}) {
    const Profile profile = check("SELECT o.id FROM orders o JOIN stores s ON s.id = o.store " + type +
                                      " JOIN (FROM customers WHERE number < 3) c ON c.id = o.customer",
                                  {});
    EXPECT_EQ(rows_of_input(profile.regions.at(0), "orders"), 80'000) << type;
  }
}

TEST_P(JoinOrder, SeveralKeysFilterTogetherAndThenFilterBack) {
  // Each customer and each number of seconds occurs on both sides, but few pairs of them do.
  const Profile profile = check(
      "SELECT o.id, r.id FROM (FROM visits WHERE id % 8 = 0) v JOIN orders o ON o.customer = v.customer"
      " AND o.product = v.seconds JOIN (SELECT id FROM recalls UNION ALL SELECT id FROM recalls) r ON r.id = o.id",
      as_written());
  EXPECT_LT(rows_of_input(profile.regions.at(0), "orders"), 1500);
  EXPECT_LT(rows_of_input(profile.regions.at(0), "visits"), 1500);
}

TEST_P(JoinOrder, ALeftJoinUnderAnEqualityIsAnInnerJoin) {
  const Profile profile = check(
      "SELECT c.name, o.id FROM customers c LEFT JOIN orders o ON o.customer = c.id"
      " JOIN (FROM stores WHERE hash(id) % 100 = 0) s ON s.id = o.store",
      {});
  EXPECT_THAT(profile.joins, ::testing::Each(::testing::Field(&JoinProfile::type, "inner")));
  EXPECT_LT(rows_of_input(profile.regions.at(0), "orders"), 3000);
}

TEST_P(JoinOrder, NoFilterEntersANotIn) {
  // The subquery's NULL makes every mark unknown, and a filter on its keys would drop that NULL.
  const Profile profile = check(
      "SELECT s.id, s.id NOT IN (SELECT amount + 1000 FROM orders) FROM stores s JOIN customers c ON c.number = s.id",
      {});
  EXPECT_EQ(rows_of_input(profile.regions.at(0), "orders"), 80'000);
}

TEST_P(JoinOrder, AFilterPassesGroupingsUnionsAndWindows) {
  for (const std::string input :
       {"SELECT customer, sum(amount) AS n FROM orders GROUP BY 1",
        "SELECT customer, amount AS n FROM orders UNION ALL SELECT customer, seconds FROM visits",
        "SELECT customer, count(*) OVER (PARTITION BY customer) AS n FROM orders"}) {
    const Profile profile = check(
        "SELECT c.name, i.n FROM stores s JOIN (FROM customers WHERE number % 100 = 0) c"
        " ON s.id = c.city LEFT JOIN (" +
            input + ") i ON i.customer = c.id",
        {});
    EXPECT_GT(filters_of(profile, "customer of orders").at(0).rows_removed, 70'000) << input;
  }
}

TEST_P(JoinOrder, ASharedCteIsFilteredByTheOrOfItsReaders) {
  const std::string two_readers =
      "WITH spent AS MATERIALIZED (SELECT customer, sum(amount) AS total FROM orders GROUP BY 1)"
      " SELECT total FROM spent JOIN customers c ON c.id = customer WHERE c.number % 500 = 1"
      " UNION ALL SELECT -total FROM spent JOIN customers c ON c.id = customer WHERE c.number % 500 = 2";
  EXPECT_GT(filters_of(check(two_readers, {}), "customer of orders").at(0).rows_removed, 70'000);
  EXPECT_THAT(filters_of(check(two_readers + " UNION ALL SELECT max(total) FROM spent", {}), "customer of orders"),
              IsEmpty());
}

TEST_P(JoinOrder, AStringKeySkipsRowGroups) {
  const Profile profile = check(
      "SELECT o.id FROM orders o JOIN (SELECT printf('%06d-order', 41000 + id) AS code FROM stores) s USING (code)",
      as_written());
  const FilterProfile filter = filters_of(profile, "code of orders").at(0);
  EXPECT_LT((filter.row_groups - filter.row_groups_removed) * 10, filter.row_groups);
}

TEST_P(JoinOrder, AConditionThatCanFailSeesNoNewRows) {
  // Only the orders of recalled products have a number for their text.
  const std::string sql =
      "SELECT o.id, s.id FROM (SELECT *, CASE WHEN product IN (7, 97, 187) THEN '200' ELSE 'none' END AS text FROM "
      "orders) o"
      " JOIN recalls r ON r.product = o.product JOIN stores s ON s.id = o.store AND o.text::INTEGER > s.city";
  market.reference().execute("SET disabled_optimizers = 'join_order'");
  for (int seed = 0; seed <= 6; ++seed) {
    const SettingValues order = as_written() | no_filters() | set("debug_join_order", std::to_string(seed));
    EXPECT_EQ(check(sql, order).regions.at(0).inputs.size(), 3);
  }
}

TEST_P(JoinOrder, AnEmptyInputEndsTheRegion) {
  const Profile profile = check(std::string(kSameCity) + " WHERE hash(s.id) = 1", joins_only());
  EXPECT_THAT(profile.regions.at(0).reason, HasSubstr("is empty"));
  EXPECT_EQ(most_joined_rows(profile), 0);
}

TEST_P(JoinOrder, TwoHundredJoinsAreOneRegionHoweverTheyAreWritten) {
  std::string joins = "stores s0";
  std::string tables = "stores s0";
  std::string tests = "s7.city > 2 AND s9.id + s150.id < 500";
  const Answer expected = market.reference().run("SELECT count(*) FROM stores WHERE city > 2 AND id + id < 500");
  const std::string own_tests = tests;
  for (int i = 1; i <= 200; ++i) {
    joins += std::format(" JOIN stores s{0} ON s{0}.id = s{1}.id", i, i - 1);
    tables += std::format(", stores s{}", (i * 37 % 200) + 1);
    tests += std::format(" AND s{}.id = s{}.id", i, i - 1);
  }
  Session& session = market.session(GetParam());
  for (const std::string& from :
       {std::format("{} WHERE {}", joins, own_tests), std::format("{} WHERE {}", tables, tests)}) {
    EXPECT_EQ(difference(expected, session.run("SELECT count(*) FROM " + from, adapt_by_cost()), Order::kAny),
              std::nullopt);
    EXPECT_THAT(session.profile().regions, Contains(::testing::Field(&RegionProfile::inputs, ::testing::SizeIs(201))));
  }
}

}  // namespace
}  // namespace merganser::testing
