// Keeps DuckDB's optimizer, functions and operators from the faults that they are known to have.

#pragma once

#include "duckdb/parser/sql_statement.hpp"

namespace duckdb {
class ClientContext;
class DatabaseInstance;
}  // namespace duckdb

namespace merganser {

void install_guards(duckdb::DatabaseInstance& database);

// DuckDB expands ADD COLUMN with a computed default into three statements, which add the column, fill it, and set the
// default. This makes them one again.
void join_column_addition(duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>>& statements);

// Corrects the statements into which DuckDB has parsed one statement of the user's. The client must call this function,
// because no hook sees a statement before it is bound.
void guard_statements(duckdb::ClientContext& client,
                      duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>>& statements);

}  // namespace merganser
