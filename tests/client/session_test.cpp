#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <fstream>

#include "base/scratch_folder.h"
#include "merganser/merganser.h"

namespace merganser {
namespace {

std::string row_of(Connection& connection, const std::string& sql) { return connection.query(sql).next()->json(0); }

class SessionTest : public testing::TestWithParam<int> {
 protected:
  [[nodiscard]] Connection restored(const SavedSession& saved) const {
    Connection other(options);
    other.restore_session(saved.state);
    return other;
  }

  ScratchFolder folder{std::filesystem::temp_directory_path()};
  Options options{.segments = GetParam(), .data = folder.path()};
  Connection connection{options};
};

INSTANTIATE_TEST_SUITE_P(Segments, SessionTest, testing::Values(1, 3));

TEST_P(SessionTest, ARestoredSessionHasTheSameState) {
  const std::string file = folder.path() / "hidden.csv";
  std::ofstream(file) << "n\n1\n";
  connection.query(std::format(
      "CREATE TYPE mood AS ENUM ('low', 'high'); SET VARIABLE x = {{r: random(), m: 'high'::mood}};"
      "SET VARIABLE zone = 'Asia/Tokyo'; SET TimeZone = getvariable('zone'); RESET VARIABLE zone;"
      "SET switch_factor = 1 + random(); CREATE SECRET s (TYPE http, BEARER_TOKEN 'a'); CREATE SECRET t (TYPE http);"
      "DROP SECRET t; CREATE VIEW unreadable AS FROM '{0}'; PREPARE stale AS FROM '{0}';"
      "CREATE OR REPLACE VIEW hidden AS SELECT 5; CREATE TEMP MACRO twice(x) AS 2 * x, (x, y) AS 2 * x * y;"
      "ATTACH ':memory:' AS other; CREATE SCHEMA other.s; CREATE MACRO other.s.few(n) AS TABLE FROM range(n);"
      "ATTACH '{1}/f.bin' (BLOCK_SIZE 16384); CREATE TABLE f.t AS SELECT 8; ATTACH ':memory:' AS gone; DETACH gone;"
      "COMMENT ON VIEW hidden IS 'note'; USE other.s; PREPARE p AS SELECT $1 + twice(1); SET lock_configuration = true",
      file, folder.path().string()));
  const std::string query =
      "SELECT getvariable('x') AS a, typeof(getvariable('x')) AS b, current_setting('switch_factor') AS c,"
      "(SELECT max(hour(to_timestamp(range % 60))) FROM few(500000)) AS d, (FROM memory.hidden) AS e, (FROM f.t) AS f,"
      "twice(2, 3) AS g, 'low'::memory.mood AS h, (SELECT list(name) FROM duckdb_secrets()) AS i,"
      "(SELECT list_sort(list((view_name, comment))) FROM duckdb_views() WHERE NOT internal) AS j,"
      "(SELECT list_sort(list(database_name)) FROM duckdb_databases()) AS k, current_setting('lock_configuration') AS "
      "l";
  const std::string before = row_of(connection, query);
  SavedSession saved = connection.save_session();
  EXPECT_TRUE(saved.is_complete);
  connection = Connection();
  std::filesystem::remove(file);

  saved = restored(saved).save_session();
  Connection other = restored(saved);
  EXPECT_EQ(row_of(other, query), before);
  EXPECT_THAT(row_of(other, "EXECUTE p(40)"), testing::HasSubstr(":42"));
  EXPECT_THROW(other.query("FROM memory.unreadable"), IoError);
  EXPECT_THROW(other.restore_session("nonsense"), UsageError);
}

TEST_P(SessionTest, WhatATransactionHasNotCommittedIsNotSaved) {
  static_cast<void>(connection.save_session());
  connection.query("BEGIN; CREATE VIEW v AS SELECT 1; CREATE TEMP TABLE t (i INT); SET VARIABLE x = 1");
  const SavedSession saved = connection.save_session();
  EXPECT_TRUE(saved.in_transaction && saved.is_complete);
  Connection other = restored(saved);
  EXPECT_THAT(other.table_names(), testing::IsEmpty());
  EXPECT_EQ(row_of(other, "SELECT getvariable('x') AS x"), R"({"x":1})");
  connection.query("COMMIT");
  EXPECT_FALSE(connection.save_session().is_complete);
}

TEST_P(SessionTest, AChildCannotUseOrHarmItsParentsConnection) {
  const std::string spill_folder(
      connection.query("SELECT current_setting('temp_directory')").next()->text(0, 0).value_or(""));
  std::optional<Result> open = connection.query("FROM range(3000000)");
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    EXPECT_THROW(connection.query("SELECT 1"), UsageError);
    EXPECT_THROW(static_cast<void>(open->next()), UsageError);
    open.reset();
    std::ignore = Connection(std::move(connection));
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(std::filesystem::exists(spill_folder));
  EXPECT_TRUE(open->next());
}

}  // namespace
}  // namespace merganser
