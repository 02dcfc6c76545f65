#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "duckdb/common/arrow/arrow_wrapper.hpp"
#include "merganser/merganser.h"

namespace merganser {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

// Far more than a stream buffers. Not endless, as segments hold a whole result before its first row is read.
constexpr const char* kManyRows = "FROM range(3000000)";
constexpr const char* kEndlessWork = "SELECT count(*) FROM range(1000000000000000) WHERE hash(range) = 1";

std::string first_text(Connection& connection, const std::string& sql) {
  return std::string(connection.query(sql).next()->text(0, 0).value_or("NULL"));
}

class ConnectionTest : public testing::TestWithParam<int> {
 protected:
  Connection connection{{.segments = GetParam(), .threads = 2}};
};

INSTANTIATE_TEST_SUITE_P(Segments, ConnectionTest, testing::Values(1, 3));

TEST_P(ConnectionTest, ParametersComeBackWithTheirTypes) {
  const std::vector<Value> values = {Null(),
                                     true,
                                     std::int64_t{-5},
                                     ~std::uint64_t{0},
                                     0.25,
                                     std::string("'; --"),
                                     Blob{std::byte{0}, std::byte{255}}};
  EXPECT_THAT(connection.query("SELECT ?, ?, ?, ?, ?, ?, ?", values).fetch_all(), ElementsAre(values));
  EXPECT_THROW(connection.query("SELECT ?"), SqlError);
  EXPECT_THROW(connection.query("SELECT 1", {true}), SqlError);
}

TEST_P(ConnectionTest, RowsAreValidJson) {
  Result result = connection.query(
      R"(SELECT 0.25::DECIMAL(2, 2) AS a, 'nan'::DOUBLE AS a, [{'k': NULL}] AS l, MAP {1: '"'} AS m, chr(1) AS c,
                '[1]'::JSON AS j)");
  EXPECT_EQ(result.next()->json(0), R"({"a":0.25,"a_1":"nan","l":[{"k":null}],"m":{"1":"\""},"c":"\u0001","j":[1]})");
}

TEST_P(ConnectionTest, TellsWhatAStatementReturns) {
  EXPECT_EQ(connection.query("SET adaptive_join = on").kind(), ResultKind::kNothing);
  EXPECT_EQ(connection.query("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)").kind(), ResultKind::kCount);
  EXPECT_EQ(connection.query("EXPLAIN FROM t").kind(), ResultKind::kPlan);
  EXPECT_EQ(connection.query("PIVOT t ON a USING count(*)").kind(), ResultKind::kRows);
  EXPECT_EQ(connection.query("-- nothing").kind(), ResultKind::kNothing);
}

TEST_P(ConnectionTest, ExplainRunsOnlyWithAnalyze) {
  connection.query(
      "CREATE TABLE t (a INT); EXPLAIN INSERT INTO t VALUES (1); EXPLAIN ANALYZE INSERT INTO t VALUES (2)");
  EXPECT_EQ(first_text(connection, "SELECT list(a) FROM t"), "[2]");
  EXPECT_THAT(first_text(connection, "EXPLAIN SELECT 1"), HasSubstr("coordinator"));
}

TEST_P(ConnectionTest, ANewStatementClosesAnUnreadResultAndKeepsTheTransaction) {
  connection.query("BEGIN; CREATE TABLE t AS SELECT 7");
  Result unread = connection.query(kManyRows);
  const auto batch = unread.next();
  EXPECT_EQ(first_text(connection, "COMMIT; FROM t"), "7");
  EXPECT_THROW(static_cast<void>(unread.next()), UsageError);
  EXPECT_EQ(batch->text(1, 0), "1");
}

TEST_P(ConnectionTest, AResultOutlivesItsConnection) {
  Result result = Connection({.segments = GetParam()}).query("FROM range(5000)");
  EXPECT_EQ(result.fetch_all().size(), 5000);
}

TEST_P(ConnectionTest, AnErrorAmongTheRowsIsNeverTakenForTheirEnd) {
  const auto read = [&] {
    Result result = connection.query("SELECT if(range < 900000, 1, error('late')) FROM range(1000000)");
    while (result.next()) {
    }
  };
  EXPECT_THAT(read, ThrowsMessage<SqlError>(HasSubstr("late")));
  EXPECT_EQ(first_text(connection, "SELECT 1"), "1");
}

// While the reader pauses, only another thread can meet the error.
TEST_P(ConnectionTest, AnErrorBetweenTwoBatchesKeepsItsMessage) {
  connection.query("SET streaming_buffer_size = '1KB'");
  for (int batches = 1; batches <= 12; ++batches) {
    const auto read = [&] {
      Result result = connection.query(
          "SELECT if(range < ?, range, error('late')) FROM range(100000) WHERE sleep_ms(range % 2048 // 2047) IS NULL",
          {std::int64_t{batches} * 2048});
      while (result.next()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
      }
    };
    EXPECT_THAT(read, ThrowsMessage<SqlError>(HasSubstr("late")));
  }
}

TEST_P(ConnectionTest, InterruptEndsOnlyTheRunningStatement) {
  {
    const std::jthread interrupter([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        connection.interrupt();
      }
    });
    EXPECT_THROW(first_text(connection, kEndlessWork), InterruptedError);
  }
  connection.interrupt();
  EXPECT_EQ(first_text(connection, "SELECT count(*) FROM range(10)"), "10");
}

TEST_P(ConnectionTest, ErrorsHaveTheirKinds) {
  EXPECT_THROW(connection.query("SELEC 1"), SqlError);
  EXPECT_THROW(connection.query("FROM 'no such file.parquet'"), IoError);
  EXPECT_THROW(connection.query(std::string("SELECT 1\0 + 1", 13)), SqlError);
  EXPECT_THROW(Connection({.segments = kMaxSegments + 1}), UsageError);
  EXPECT_THROW(Connection({.data = "no such folder"}), UsageError);
  EXPECT_THROW(Connection({.settings = {{"no_such_setting", "1"}}}), UsageError);
  EXPECT_THAT([&] { connection.query("CREATE TABLE t DISTRIBUTED BY (a) AS SELECT 1 a"); },
              ThrowsMessage<SqlError>(HasSubstr("--data")));
}

TEST_P(ConnectionTest, SettingsAreSetShownAndReset) {
  EXPECT_EQ(first_text(connection, "SET adaptive_join TO true; SELECT current_setting('adaptive_join')"), "on");
  EXPECT_EQ(first_text(connection, "RESET adaptive_join; SELECT current_setting('adaptive_join')"), "off");
  EXPECT_EQ(first_text(connection, "PRAGMA switch_factor = 2.5; SELECT current_setting('switch_factor') * 2"), "5.0");
  EXPECT_THAT([&] { connection.query("SET switch_factor = 0"); }, ThrowsMessage<SqlError>(HasSubstr("at least 1")));
  EXPECT_EQ(first_text(connection, "SELECT value FROM merganser_settings() WHERE name = 'switch_factor'"), "2.5");
  EXPECT_THAT(connection.setting_names(), Contains("skew_join"));
}

TEST_P(ConnectionTest, DuckDbSettingsAndSecretsReachTheSegments) {
  connection.query(
      "SET VARIABLE zone = 'Asia/Tokyo'; SET TimeZone = getvariable('zone'); SET memory_limit = '1GB';"
      "SET allowed_paths = ['it''s']; LOAD json;"
      "CREATE SECRET s (TYPE http, BEARER_TOKEN 'it''s', EXTRA_HTTP_HEADERS MAP {'a': 'b'}, SCOPE ['x', 'y']);"
      "DROP SECRET s");
  EXPECT_EQ(first_text(connection, "SELECT max(hour(to_timestamp(range % 60))) FROM range(1000000)"), "9");
}

TEST_P(ConnectionTest, ErrorsDoNotShowSecrets) {
  for (const char* sql : {"CREATE SECRET s (TYPE http, NO_SUCH_OPTION 'hunter2')",
                          "CREATE SECRET s (TYPE http, BEARER_TOKEN 'x' 'hunter2')",
                          "CREATE SECRET s (TYPE http, BEARER_TOKEN 'hunter2", "SET http_proxy_password 'hunter2'"}) {
    EXPECT_THAT([&] { connection.query(sql); }, ThrowsMessage<SqlError>(Not(HasSubstr("hunter2"))));
  }
}

TEST_P(ConnectionTest, TheCoordinatorSpillsToAPrivateFolderThatGoesWithIt) {
  std::filesystem::path folder;
  {
    Connection other;
    folder = first_text(other, "RESET temp_directory; SELECT current_setting('temp_directory')");
    EXPECT_EQ(std::filesystem::status(folder).permissions(), std::filesystem::perms::owner_all);
  }
  EXPECT_FALSE(std::filesystem::exists(folder));
}

TEST_P(ConnectionTest, RowsTravelThroughArrow) {
  Connection source;
  connection.register_arrow("from arrow", [&](ArrowArrayStream& stream) {
    source.query("SELECT range AS n, 'v' || range AS s, [range] AS l FROM range(5000)").export_arrow(stream, 777);
  });
  EXPECT_EQ(first_text(connection, R"(SELECT [count(*), sum(l[1])] FROM "from arrow" JOIN range(100) ON n = range
                                      WHERE s <> 'v1')"),
            "[99, 4949]");
  EXPECT_THAT(connection.table_names(), ElementsAre("from arrow"));
}

TEST_P(ConnectionTest, AnArrowStreamKeepsItsBatchSizeAndReportsErrors) {
  duckdb::ArrowArrayStreamWrapper stream;
  connection.query(kManyRows).export_arrow(stream.arrow_array_stream, 3000);
  EXPECT_EQ(stream.GetNextChunk()->arrow_array.length, 3000);
  connection.interrupt();
  EXPECT_THAT([&] { stream.GetNextChunk(); }, ThrowsMessage<std::exception>(HasSubstr("Interrupted")));
}

TEST_P(ConnectionTest, TheProfileIsTheLastUserStatements) {
  EXPECT_FALSE(connection.last_profile());
  EXPECT_EQ(connection.query("FROM range(3)").fetch_all().size(), 3);
  const std::string json = connection.last_profile()->json();
  EXPECT_GT(connection.last_profile()->seconds(), 0);
  static_cast<void>(connection.table_names());
  EXPECT_EQ(connection.last_profile()->json(), json);
}

}  // namespace
}  // namespace merganser
