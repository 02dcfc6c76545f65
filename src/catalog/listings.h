// Shows a stored table's constraints, defaults, comments and distribution key. DuckDB sees the table as a view, so it
// knows none of them.
#pragma once

namespace duckdb {
class DatabaseInstance;
class SQLStatement;
}  // namespace duckdb

namespace merganser {

class FolderCatalog;

// Shows them in duckdb_columns(), duckdb_views() and duckdb_constraints(), and so in information_schema, and in PRAGMA
// table_info and PRAGMA show. `lists_as_tables` moves the folder's tables from duckdb_views() to duckdb_tables().
void complete_listings(FolderCatalog& catalog, duckdb::DatabaseInstance& database, bool lists_as_tables);

// Shows them in each DESCRIBE or SHOW of a table within the statement. The statement is rewritten, because the binder
// has no hook for those. It must be bound in a database for which complete_listings() was called.
void complete_descriptions(duckdb::SQLStatement& statement);

}  // namespace merganser
