// Shows a stored table's NOT NULL columns and its distribution key. DuckDB sees the table as a view, so it knows
// neither.
#pragma once

namespace duckdb {
class DatabaseInstance;
class SQLStatement;
}  // namespace duckdb

namespace merganser {

class FolderCatalog;

// Shows the constraints in duckdb_columns(), and so in information_schema, and in PRAGMA table_info and PRAGMA show.
void show_constraints(FolderCatalog& catalog, duckdb::DatabaseInstance& database);

// Shows the constraints in each DESCRIBE or SHOW of a table within the statement. The statement is rewritten, because
// the binder has no hook for those. It must be bound in a database for which the overload above was called.
void show_constraints(duckdb::SQLStatement& statement);

}  // namespace merganser
