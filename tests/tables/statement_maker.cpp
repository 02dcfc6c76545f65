#include "tables/statement_maker.h"

#include <format>

#include "duck/sql_text.h"

namespace merganser::testing {
namespace {

const std::vector<std::string> kTypes{"INTEGER", "BIGINT",   "VARCHAR",   "DOUBLE", "DECIMAL(9,2)",
                                      "DATE",    "INTERVAL", "INTEGER[]", "HUGEINT"};
// Two of these are also names of columns that DuckDB's Parquet reader adds.
const std::vector<std::string> kNames{"v", "w", "x", "filename", "file_row_number", "action"};

}  // namespace

ModelStatement StatementMaker::next() {
  if (dice_.percent(in_transaction_ ? 20 : 5)) {
    in_transaction_ = !in_transaction_;
    has_changed_rows_ = false;
    return {.sql = in_transaction_ ? "BEGIN" : dice_.text({"COMMIT", "COMMIT", "ROLLBACK"})};
  }
  const std::string table = dice_.among(kModelTables);
  columns_.clear();
  for (const Row& row : reference_.run("DESCRIBE " + table).rows) {
    columns_.push_back({.name = row[0].value_or(""), .type = row[1].value_or("")});
  }
  const int kind = dice_.below(100);
  // DuckDB cannot commit a transaction that alters, replaces or drops a table after changing its rows.
  if (has_changed_rows_ && columns_.empty()) {
    return {.sql = "DELETE FROM " + table};
  }
  if (!has_changed_rows_ && (columns_.empty() || kind < 3)) {
    return create(table);
  }
  if (!has_changed_rows_ && kind < 15) {
    return {.sql = kind == 3 ? "DROP TABLE " + table : alter(table), .table = table};
  }
  has_changed_rows_ = in_transaction_;
  return {.sql = change_rows(table), .table = table};
}

std::string StatementMaker::change_rows(const std::string& table) {
  const int kind = dice_.below(100);
  if (kind < 45) {
    return insert(table);
  }
  if (kind < 80) {
    return kind < 65 ? update(table) : merge(table);
  }
  return kind < 98 ? remove(table) : dice_.text({"TRUNCATE ", "VACUUM "}) + table;
}

ModelStatement StatementMaker::create(const std::string& table) {
  const std::string verb = dice_.text({"CREATE TABLE", "CREATE OR REPLACE TABLE", "CREATE TABLE IF NOT EXISTS"});
  const std::string distribution = dice_.percent(50) ? " DISTRIBUTED BY (id)" : "";
  // Merganser does not bind the query of a table that it need not create.
  if (dice_.percent(20) && !verb.ends_with("EXISTS")) {
    const std::string source = dice_.among(kModelTables);
    return {.sql = std::format("{} {} AS FROM {} WHERE {}", verb, table, source, condition("id")),
            .distribution = distribution,
            .table = table};
  }
  std::vector<std::string> parts{"id INTEGER " + dice_.text({"", "", "PRIMARY KEY", "PRIMARY KEY", "UNIQUE NOT NULL"})};
  for (const std::string& name : kNames) {
    if (dice_.percent(35)) {
      const std::string& type = dice_.among(kTypes);
      parts.push_back(std::format("{} {}{}{}", name, type, dice_.percent(10) ? " NOT NULL" : "",
                                  dice_.percent(30) ? " DEFAULT " + value(type, "7") : ""));
    }
  }
  if (dice_.percent(15)) {
    parts.emplace_back("CHECK (id <> 13)");
  }
  return {.sql = std::format("{} {} ({})", verb, table, join(parts)), .distribution = distribution, .table = table};
}

std::string StatementMaker::alter(const std::string& table) {
  const std::string name = dice_.percent(70) && columns_.size() > 1
                               ? columns_[1 + dice_.below(static_cast<int>(columns_.size()) - 1)].name
                               : dice_.among(kNames);
  const std::string& type = dice_.among(kTypes);
  const std::vector<std::string> changes{
      std::format("ADD COLUMN {} {}", dice_.among(kNames), type),
      std::format("ADD COLUMN IF NOT EXISTS {} {}", dice_.among(kNames), type),
      std::format("ADD COLUMN {} {} DEFAULT {}", dice_.among(kNames), dice_.text({"INTEGER", "VARCHAR"}),
                  dice_.below(9)),
      "DROP COLUMN " + name,
      std::format("RENAME COLUMN {} TO {}", name, dice_.among(kNames)),
      std::format("ALTER {} TYPE {} USING {}", name, type, value(type, "id")),
      std::format("ALTER {} TYPE VARCHAR", name),
      std::format("ALTER {} {}", name, dice_.text({"SET NOT NULL", "DROP NOT NULL", "DROP DEFAULT"})),
      "RENAME TO " + (table.starts_with("s.") ? "d" : dice_.text({"a", "b", "c"}))};
  return std::format("ALTER TABLE {} {}", table, dice_.among(changes));
}

std::string StatementMaker::value(const std::string& type, const std::string& from) {
  const std::string number = std::format("(({}) * {} % 50)::INTEGER", from, 1 + dice_.below(9));
  if (type == "DATE") {
    return std::format("(DATE '2024-01-01' + {})", number);
  }
  if (type == "INTERVAL") {
    return std::format("to_hours({})", number);
  }
  return type == "INTEGER[]" ? std::format("([{}, NULL])", number) : std::format("({} - 5)", number);
}

std::string StatementMaker::rows() {
  std::vector<std::string> values{"range::INTEGER AS id"};
  for (std::size_t i = 1; i < columns_.size(); ++i) {
    const std::string from = dice_.percent(20) ? "nullif(range, range // 5 * 5)" : "range";
    values.push_back(value(columns_[i].type, from) + " AS " + columns_[i].name);
  }
  const int first = dice_.below(300);
  return std::format("SELECT {} FROM range({}, {}, {})", join(values), first,
                     first + dice_.number({0, 1, 1, 5, 40, 200}), 1 + dice_.below(3));
}

std::string StatementMaker::condition(const std::string& id) {
  const std::vector<std::string> conditions{
      std::format("{} % {} = {}", id, 2 + dice_.below(8), dice_.below(2)), std::format("{} = {}", id, dice_.below(300)),
      std::format("{} {} {}", id, dice_.text({"<", ">"}), dice_.below(400)),
      std::format("{} IN (SELECT id + {} FROM {})", id, dice_.below(3), dice_.among(kModelTables))};
  return dice_.among(conditions);
}

std::string StatementMaker::assignment(const std::string& from) {
  if (columns_.size() == 1) {
    return "id = t.id";
  }
  const Column& column = columns_[1 + dice_.below(static_cast<int>(columns_.size()) - 1)];
  return column.name + " = " + (dice_.percent(80) ? value(column.type, from) : dice_.text({"NULL", "DEFAULT"}));
}

std::string StatementMaker::returning() {
  return dice_.text({"", "", "", " RETURNING *", " RETURNING id + 1 AS next"});
}

std::string StatementMaker::insert(const std::string& table) {
  const std::vector<std::string> statements{
      std::format("INSERT INTO {} {}", table, rows()),
      std::format("INSERT INTO {} BY NAME {}", table, rows()),
      std::format("INSERT INTO {} (id) VALUES ({}), ({})", table, dice_.below(400),
                  dice_.percent(10) ? dice_.text({"NULL", "'x'", "DEFAULT"}) : std::to_string(dice_.below(400))),
      std::format("WITH w AS ({}) INSERT INTO {} FROM w ANTI JOIN {} USING (id)", rows(), table, table),
      std::format("INSERT OR {} INTO {} {}", dice_.text({"IGNORE", "REPLACE"}), table, rows()),
      std::format("INSERT INTO {} AS t {} ON CONFLICT (id) DO UPDATE SET {} WHERE excluded.id % 3 > 0", table, rows(),
                  assignment("excluded.id"))};
  // DuckDB returns stray bytes for a replaced row that has only its key.
  const std::string& statement = dice_.among(statements);
  return statement + (statement.starts_with("INSERT OR REPLACE") ? "" : returning());
}

std::string StatementMaker::update(const std::string& table) {
  const std::vector<std::string> clauses{
      std::format("{} WHERE {}", assignment("id"), condition("id")),
      assignment("id"),
      std::format("id = id + {} WHERE id = {}", dice_.below(5), dice_.below(300)),
      std::format("id = -id WHERE id > 0 AND {}", condition("id")),
      std::format("{} FROM ({}) n WHERE n.id = t.id", assignment("n.id"), rows()),
      assignment(std::format("SELECT count(*) FROM {} o WHERE o.id < t.id", dice_.among(kModelTables)))};
  return std::format("UPDATE {} t SET {}{}", table, dice_.among(clauses), returning());
}

std::string StatementMaker::remove(const std::string& table) {
  const std::string clause =
      dice_.percent(60)
          ? "WHERE " + condition("id")
          : std::format("USING (SELECT DISTINCT id FROM {}) o WHERE o.id = t.id + 1", dice_.among(kModelTables));
  // DuckDB does not return the rows that its own transaction has inserted. Its index fails on a row that matches twice.
  return std::format("DELETE FROM {} t {}{}", table, clause, in_transaction_ ? "" : returning());
}

std::string StatementMaker::merge(const std::string& table) {
  std::string actions;
  const auto maybe = [&](int chance, const std::string& action) { actions += dice_.percent(chance) ? action : ""; };
  maybe(30, " WHEN MATCHED AND n.id % 4 = 0 THEN DELETE");
  maybe(5, " WHEN MATCHED AND n.id = 77 THEN ERROR 'planted'");
  maybe(20, " WHEN MATCHED AND t.id % 5 = 0 THEN DO NOTHING");
  actions += " WHEN MATCHED THEN UPDATE" + (dice_.percent(30) ? "" : " SET " + assignment("n.id"));
  maybe(20, " WHEN NOT MATCHED AND n.id % 7 = 0 THEN INSERT (id) VALUES (n.id + 1000)");
  maybe(70, " WHEN NOT MATCHED THEN INSERT");
  maybe(15, " WHEN NOT MATCHED BY SOURCE AND t.id % 6 = 0 THEN DELETE");
  maybe(10, " WHEN NOT MATCHED BY SOURCE THEN UPDATE SET " + assignment("t.id"));
  maybe(in_transaction_ ? 0 : 20, " RETURNING merge_action, *");
  return std::format("MERGE INTO {} t USING ({}) n ON t.id = n.id{}", table, rows(), actions);
}

}  // namespace merganser::testing
