// Shows a stored table's NOT NULL columns and its distribution key, which DuckDB does not know of a view.
#pragma once

namespace duckdb {
class DatabaseInstance;
class SQLStatement;
}  // namespace duckdb

namespace merganser {

class FolderCatalog;

// In duckdb_columns(), and so in information_schema, and in PRAGMA table_info and PRAGMA show.
void show_constraints(FolderCatalog& catalog, duckdb::DatabaseInstance& database);

// In each DESCRIBE or SHOW of a table within the statement. The binder has no hook for those.
// The statement must bind in a database for which show_constraints() was called.
void show_constraints(duckdb::SQLStatement& statement);

}  // namespace merganser
