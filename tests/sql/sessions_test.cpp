// Several connections to one set of segments.
#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "merganser/merganser.h"
#include "transport/cluster.h"

namespace merganser::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Both hold rows, move them and join them, so each kind of message is in flight for both at once.
constexpr const char* kEndlessJoin =
    "SELECT count(*) FROM range(1000000000000000) a(i) JOIN range(100000) b(j) ON hash(i) = hash(j + 0.5)";
constexpr const char* kGroupedJoin =
    "SELECT count(*) || ' ' || sum(n) FROM (SELECT j % 50000, count(*) AS n FROM range(600000) a(i) "
    "JOIN range(200000) b(j) ON i % 300000 = j GROUP BY 1)";

std::string value_of(Connection& connection, const std::string& sql) {
  return std::string(connection.query(sql).next()->text(0, 0).value_or("NULL"));
}

// Gives up if the work ends first, as it does when it fails.
void wait_for_stage(const Connection& connection, int stage, const std::future<void>& work) {
  while (connection.progress().stage < stage &&
         work.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
  }
}

void expect_statements_to_run_at_once(Connection& first) {
  Connection second = first.session();
  first.query("SET planned_motion = broadcast");
  second.query("SET planned_motion = redistribute");
  auto endless = std::async(std::launch::async, [&] { value_of(first, kEndlessJoin); });
  wait_for_stage(first, 2, endless);
  EXPECT_NO_THROW(EXPECT_EQ(value_of(second, kGroupedJoin), "50000 400000"));

  std::atomic<bool> has_ended{false};
  auto beside = std::async(std::launch::async, [&] {
    while (!has_ended) {
      EXPECT_EQ(value_of(second, kGroupedJoin), "50000 400000");
    }
  });
  wait_for_stage(second, 2, beside);
  first.interrupt();
  endless.wait();
  has_ended = true;
  beside.get();
  EXPECT_THROW(endless.get(), InterruptedError);
  EXPECT_EQ(value_of(first, kGroupedJoin), "50000 400000");
}

TEST(Sessions, RunAtOnceInOneProcess) {
  for (const int threads : {1, 2}) {
    Connection connection({.segments = 3, .threads = threads});
    expect_statements_to_run_at_once(connection);
  }
}

TEST(Sessions, RunAtOnceUnderMpi) {
  if (!is_rank()) {
    const JobOutcome job = rerun_as_ranks(3);
    EXPECT_EQ(job.exit_code, 0) << job.output;
  } else if (std::optional<Connection> connection = join_cluster({.threads = 1})) {
    expect_statements_to_run_at_once(*connection);
  }
}

TEST(Sessions, StartFromTheOptionsAndKeepTheirOwnSettingsOnTheSegments) {
  Connection first(
      {.segments = 2, .settings = {{"adaptive_join", "on"}, {"memory_limit", "1GiB"}, {"TimeZone", "Asia/Tokyo"}}});
  first.query("SET TimeZone = 'UTC'; SET adaptive_join = off; CREATE VIEW own AS SELECT 1");
  Connection second = first.session();
  const std::string hour = "SELECT max(hour(to_timestamp(range))) FROM range(100)";
  EXPECT_EQ(value_of(second, hour), "9");
  EXPECT_EQ(value_of(first, hour), "0");
  EXPECT_EQ(value_of(second, "SELECT current_setting('adaptive_join')"), "on");
  EXPECT_THAT([&] { second.query("FROM own"); }, ThrowsMessage<SqlError>(HasSubstr("own")));
}

TEST(Sessions, ShareWhatDuckDbSetsForAWholeDatabase) {
  Connection first({.segments = 2});
  Connection second = first.session();
  second.query("SET memory_limit = '300MiB'; SET GLOBAL default_null_order = 'nulls_first'");
  Connection third = first.session();
  for (Connection* session : {&first, &third}) {
    EXPECT_EQ(value_of(*session, "SELECT current_setting('memory_limit')"), "300.0 MiB");
    EXPECT_EQ(value_of(*session, "SELECT nullif(range, 5) FROM range(10) ORDER BY 1"), "NULL");
  }
  first.query("SET lock_configuration = true");
  EXPECT_THAT([&] { first.session().query("SET threads = 1"); }, ThrowsMessage<SqlError>(HasSubstr("locked")));
}

TEST(Sessions, OutliveTheFirstConnectionAndDoNotEndEachOthersResults) {
  std::optional<Connection> first(std::in_place, Options{.segments = 2});
  Connection second = first->session();
  Result open = second.query("FROM range(3000000)");
  std::size_t rows = open.next()->row_count();
  EXPECT_EQ(value_of(*first, kGroupedJoin), "50000 400000");
  first.reset();
  while (const auto batch = open.next()) {
    rows += batch->row_count();
  }
  EXPECT_EQ(rows, 3000000U);
}

}  // namespace
}  // namespace merganser::testing
