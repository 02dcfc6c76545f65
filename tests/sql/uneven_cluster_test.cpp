// A slow segment, and very many segments, change where rows go and never the result.

#include <gmock/gmock.h>

#include <numeric>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::StartsWith;

constexpr std::uint64_t kLongScanRows = 1'500'000;
constexpr const char* kLongScan = "SELECT count(*), sum(id), sum(hash(md5(id::VARCHAR)) % 1000) FROM long";

Scenario& uneven_tables() {
  static Scenario tables{
      {{"long", std::format("SELECT i AS id, i % 1000 AS k FROM range({}) t(i)", kLongScanRows), 60},
       {"l", "SELECT i AS id, CASE WHEN i % 4 = 0 THEN 7 WHEN i % 9 > 0 THEN i END AS k FROM range(60000) t(i)"},
       {"r", "SELECT i AS id, nullif(i * 2 + 1, 11) AS k FROM range(50000) t(i)"}}};
  return tables;
}

SettingValues slowed() { return set("debug_fault", "slow_segment") | balancing("on"); }

// Every motion, with a hot key, NULL keys and rows to settle, and a window that addresses each segment.
void check_every_motion(int segments, const SettingValues& settings,
                        const std::function<void(const Profile&)>& expect) {
  for (const char* type : {"INNER", "FULL"}) {
    for (const SettingValues& plan : {planned("redistribute"), planned("broadcast"), adapt_by_threshold("1B")}) {
      expect(uneven_tables().check(segments, checksum_of("l", type, "r", "l.k = r.k"), settings | plan));
    }
  }
  for (const char* sql : {"SELECT k, count(*) FROM l GROUP BY k", "SELECT id, rank() OVER (ORDER BY k) FROM l",
                          "SELECT count(*), count(a.id) FROM (FROM l WHERE id < 900) a FULL JOIN (FROM r WHERE id < "
                          "900) b ON a.k * b.k = 21",
                          "SELECT count(*) FROM l WHERE k NOT IN (SELECT k FROM r WHERE id > 9)"}) {
    expect(uneven_tables().check(segments, sql, settings | adapt_by_cost()));
  }
}

TEST(SlowSegment, OthersTakeItsRowsAndItGetsFewerBuckets) {
  const SettingValues settings = slowed() | set("adaptive_join", "on") | set("switch_factor", "1.5");
  uneven_tables().check(2, kLongScan, settings);
  const Profile profile = uneven_tables().check(2, kLongScan, settings);
  const std::vector<std::uint64_t>& scanned = profile.scanned_rows_per_segment;
  EXPECT_EQ(std::reduce(scanned.begin(), scanned.end()), kLongScanRows);
  EXPECT_LT(scanned[1], scanned[0]);
  ASSERT_THAT(profile.slow_segments, Contains(Field(&SlowSegmentProfile::segment, 1)));
  EXPECT_THAT(uneven_tables().session(2).profile_text(), ::testing::HasSubstr("segment 1 works at"));

  // With no scan to take, nothing is measured, so the weights stay.
  const SettingValues weighted = settings | set("balance_scans", "off");
  const JoinProfile join = uneven_tables().check_join(
      2, checksum_of("r", "INNER", "long", "l.id = r.id"),
      weighted | planned("redistribute") | no_filters() | set("switch_min_saving_bytes", "1TB"));
  EXPECT_LT(join.input_rows_per_segment[1] * 3, join.input_rows_per_segment[0] * 2);
  check_every_motion(2, weighted, [](const Profile& each) { EXPECT_EQ(each.slow_segments.size(), 1U); });

  const Profile even = uneven_tables().check(2, kLongScan, settings | balancing("off"));
  EXPECT_THAT(even.scanned_rows_per_segment, ::testing::Each(kLongScanRows / 2));
}

TEST(SlowSegment, RowsAreTakenWithoutAdaptationUnlessThatIsTurnedOff) {
  const Profile taken = uneven_tables().check(3, kLongScan, slowed());
  EXPECT_LT(taken.scanned_rows_per_segment[2], kLongScanRows / 3);
  const Profile dealt = uneven_tables().check(3, kLongScan, slowed() | set("balance_scans", "off"));
  EXPECT_THAT(dealt.scanned_rows_per_segment, ::testing::Each(kLongScanRows / 3));
}

TEST(SlowSegment, RowsWhoseOrderShowsStayInTheirShares) {
  for (const char* sql : {"SELECT id FROM long WHERE hash(id) % 500 = 0", "SELECT first(id), last(id) FROM long",
                          "SELECT id FROM long WHERE hash(id) % 50 = 0 LIMIT 20000 OFFSET 5"}) {
    const Profile profile = uneven_tables().check(3, sql, slowed(), Order::kSame);
    EXPECT_THAT(profile.scanned_rows_per_segment, ::testing::Each(kLongScanRows / 3)) << sql;
  }
}

TEST(SlowSegment, AnErrorInTakenRowsEndsTheQuery) {
  const std::string sql = std::format("SELECT sum(if(id = {}, 'x', '1')::INTEGER) FROM long", kLongScanRows - 1);
  EXPECT_THAT(uneven_tables().session(3).run(sql, slowed()).error.value_or(""),
              ::testing::HasSubstr("Could not convert"));
  uneven_tables().check(3, kLongScan, slowed());
}

TEST(ManySegments, SmallMotionsGoThroughRelaysAndSummariesThroughGroups) {
  constexpr int kSegments = 67;
  check_every_motion(kSegments, balancing("on"), [](const Profile& profile) {
    EXPECT_THAT(profile.stages, Contains(Field(&StageProfile::purpose, StartsWith("relays of stage"))));
    EXPECT_THAT(profile.joins, ::testing::Each(Field(&JoinProfile::summary_lost, false)));
  });
  // This has several groups and several columns.
  uneven_tables().check(kSegments, checksum_of("long", "FULL", "l", "l.id = r.k"), planned("redistribute"));
  const JoinProfile lost = uneven_tables().check_join(kSegments, checksum_of("l", "LEFT", "r", "l.k = r.k"),
                                                      adapt_by_cost() | fault("corrupt_summary"));
  EXPECT_TRUE(lost.summary_lost);
}

}  // namespace
}  // namespace merganser::testing
