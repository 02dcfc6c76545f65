#include <gmock/gmock.h>

#include <algorithm>

#include "sql/scenario.h"
#include "sql/shop.h"

namespace merganser::testing {
namespace {

constexpr int kSampleSegments = 8;

bool ran(const Profile& profile, std::string_view purpose) {
  return std::ranges::any_of(profile.stages, [&](const StageProfile& stage) { return stage.purpose == purpose; });
}

std::string joined_to_few_accounts(const std::string& events) {
  return "SELECT count(*), sum(e.amount + a.score) FROM " + events +
         " e JOIN (FROM accounts WHERE handle LIKE '%a') a ON e.account_id = a.id";
}

SettingValues adapting_from(const std::string& motion) {
  return planned(motion) | sides_as_written() | adapt_by_cost();
}

class Sampling : public ::testing::Test {
 protected:
  Scenario shop{shop_tables()};
};

TEST_F(Sampling, LetsAFilteredProbeSideStreamAndCountsNoRowTwice) {
  const std::string sql = joined_to_few_accounts("(FROM events WHERE amount + 0 >= 0)");
  const Profile profile = shop.check(kSampleSegments, sql, adapting_from("redistribute") | no_filters());
  EXPECT_TRUE(ran(profile, "sample of the probe side of join 1"));
  EXPECT_FALSE(ran(profile, "probe side of join 1"));
  EXPECT_EQ(profile.joins.at(0).actual, "broadcast");
  EXPECT_EQ(profile.joins.at(0).probe_rows, 400'000);
  EXPECT_THAT(profile.joins.at(0).reason, ::testing::HasSubstr("about 400,000 probe rows, by a sample"));
}

TEST_F(Sampling, SeesWhatARunTimeFilterLeaves) {
  const Profile profile = shop.check(kSampleSegments, joined_to_few_accounts("events"), adapting_from("redistribute"));
  EXPECT_TRUE(ran(profile, "sample of the probe side of join 1"));
  EXPECT_EQ(profile.joins.at(0).actual, "redistribute");
  EXPECT_EQ(profile.joins.at(0).filters.at(0).rows_tested, 400'000);
}

TEST_F(Sampling, RunsThroughASmallJoin) {
  const std::string sql = joined_to_few_accounts("(SELECT events.* FROM events JOIN regions r ON amount % 200 = r.id)");
  const Profile profile =
      shop.check(kSampleSegments, sql, adapting_from("redistribute") | no_filters() | set("join_order", "planned"));
  EXPECT_TRUE(ran(profile, "sample of the probe side of join 2"));
  EXPECT_EQ(profile.joins.at(0).probe_rows, 400'000);
  EXPECT_EQ(profile.joins.at(1).actual, "broadcast");
}

TEST_F(Sampling, ThinsARange) {
  const std::string sql = joined_to_few_accounts(
      "(SELECT (hash(i) >> 1)::BIGINT AS account_id, i AS amount FROM range(900000, 0, -1) t(i) WHERE i % 2 = 0)");
  const Profile profile = shop.check(kSampleSegments, sql, adapting_from("redistribute") | no_filters());
  EXPECT_TRUE(ran(profile, "sample of the probe side of join 1"));
  EXPECT_THAT(profile.joins.at(0).reason, ::testing::HasSubstr("about 450,000 probe rows"));
}

TEST_F(Sampling, CoversEveryBranchOfAUnion) {
  const std::string sql = joined_to_few_accounts(
      "(FROM events WHERE amount + 0 >= 0 UNION ALL FROM events WHERE amount + 0 < 0"
      " UNION ALL FROM events WHERE amount + 1 > 0)");
  const Profile profile = shop.check(kSampleSegments, sql, adapting_from("redistribute") | no_filters());
  EXPECT_THAT(profile.joins.at(0).reason, ::testing::HasSubstr("about 800,000 probe rows, by a sample"));
  EXPECT_EQ(profile.joins.at(0).probe_rows, 800'000);
}

TEST_F(Sampling, StartsFromEstimatesEvenWhenJoinsAreNotOrdered) {
  const std::string sql = joined_to_few_accounts("(FROM events WHERE amount + 0 >= 0)");
  EXPECT_EQ(shop.check(kSampleSegments, sql, adapting_from("broadcast")).joins.at(0).estimated_probe_rows, 80'000);
}

TEST_F(Sampling, LeavesAloneWhatItCannotRepeatOrScale) {
  for (const char* events : {"(FROM events WHERE amount + random() >= 0)",
                             "(SELECT account_id, sum(amount) AS amount FROM events GROUP BY ALL)",
                             "(SELECT events.* FROM events FULL JOIN regions r ON amount % 200 = r.id WHERE "
                             "coalesce(amount, r.id) >= 0)"}) {
    const SettingValues settings = adapting_from("redistribute") | no_filters();
    for (const StageProfile& stage : shop.check(kSampleSegments, joined_to_few_accounts(events), settings).stages) {
      EXPECT_FALSE(stage.purpose.starts_with("sample")) << events;
    }
  }
}

}  // namespace
}  // namespace merganser::testing
