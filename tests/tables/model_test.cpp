// Plays random statements and transactions on stored tables and on one DuckDB. docs/testing.md has the longer run.
#include <gmock/gmock.h>

#include <cstdlib>
#include <map>

#include "support/files.h"
#include "support/session.h"
#include "tables/statement_maker.h"

namespace merganser::testing {
namespace {

int number_from_environment(const char* name, int otherwise) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread sets any
  return text == nullptr ? otherwise : std::stoi(text);
}

// Such as "Constraint Error". Which row is named after that depends on the order of the rows.
std::string kind_of(const std::optional<std::string>& error) {
  return error ? error->substr(0, error->find(':')) : "no error";
}

::testing::AssertionResult agree(const Answer& expected, const Answer& actual) {
  if (expected.error || actual.error) {
    return ::testing::AssertionResult(kind_of(expected.error) == kind_of(actual.error))
           << "DuckDB: " << expected.error.value_or("no error") << "\nMerganser: " << actual.error.value_or("no error");
  }
  // DuckDB and Merganser differ in whether a statement that counts nothing has a column for the count.
  const std::optional<std::string> differs =
      expected.rows.empty() && actual.rows.empty() ? std::nullopt : difference(expected, actual, Order::kAny);
  return ::testing::AssertionResult(!differs) << differs.value_or("");
}

TEST(Model, EveryTableAndErrorAgreesWithDuckDB) {
  const int statements = number_from_environment("MERGANSER_MODEL_STATEMENTS", 600);
  const int seed = number_from_environment("MERGANSER_MODEL_SEED", 1);
  const TempFolder data;
  Reference reference;
  StatementMaker maker(seed, reference);
  fuzz::Dice dice(seed, 1);
  auto session = std::make_unique<Session>(1, 1, data.path());
  reference.execute("CREATE SCHEMA s");
  session->execute("CREATE SCHEMA s");
  std::map<std::string, int> outcomes;
  for (int number = 0; number < statements; ++number) {
    if (!maker.is_in_transaction() && dice.percent(3)) {
      session = std::make_unique<Session>(dice.number({1, 2, 3, 5}), dice.number({1, 2}), data.path());
      session->execute(dice.text({"SET adaptive_join = on", "SET adaptive_join = off"}));
    }
    const ModelStatement statement = maker.next();
    SCOPED_TRACE(::testing::Message() << "statement " << number << ": " << statement.sql << statement.distribution);
    Answer expected = reference.run(statement.sql);
    const Answer actual = session->run(statement.sql + statement.distribution);
    if (statement.sql.starts_with("CREATE") && expected.rows.empty()) {
      expected = {.types = actual.types, .rows = actual.rows, .error = expected.error};  // Merganser counts 0 rows.
    }
    // In a transaction that has failed, DuckDB first reports a statement that does not bind.
    if (expected.error && actual.error.value_or("").find("transaction is aborted") != std::string::npos) {
      expected = reference.run("SELECT 1");
    }
    // DuckDB's index at times takes a row that a MERGE updates for a duplicate of itself. The two then start afresh.
    if (statement.sql.starts_with("MERGE") && !actual.error &&
        expected.error.value_or("").find("Duplicate key \"id:") != std::string::npos) {
      ASSERT_THAT(session->run("SELECT id FROM " + statement.table + " GROUP BY id HAVING count(id) > 1").rows,
                  ::testing::IsEmpty());
      const std::string afresh = maker.is_in_transaction() ? "ROLLBACK; BEGIN" : "DROP TABLE " + statement.table;
      reference.execute(afresh);
      session->execute(afresh);
      ++outcomes["false duplicate"];
      continue;
    }
    ASSERT_TRUE(agree(expected, actual));
    ++outcomes[kind_of(expected.error)];
    const bool checks_all = statement.table.empty() || statement.sql.starts_with("ALTER");
    for (const std::string& table : checks_all ? kModelTables : std::vector{statement.table}) {
      ASSERT_TRUE(agree(reference.run("FROM " + table), session->run("FROM " + table))) << "in the table " << table;
    }
  }
  EXPECT_LE(outcomes["false duplicate"], 1 + (statements / 5000));
  EXPECT_GT(outcomes["no error"], statements / 2);
  EXPECT_GT(outcomes["Constraint Error"], statements / 100);
  EXPECT_GT(outcomes["TransactionContext Error"], 0);
}

}  // namespace
}  // namespace merganser::testing
