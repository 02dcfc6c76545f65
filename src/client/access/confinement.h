// What a reader or a writer on a server may not do. docs/server.md lists it.
//
// Statements, settings and table functions are allowed by name, so whatever a later DuckDB or an extension adds is
// refused. Files are checked where DuckDB opens them. The segments open only files that the session has bound.
#pragma once

#include "duckdb/main/database.hpp"
#include "duckdb/parser/sql_statement.hpp"
#include "merganser/server.h"

namespace merganser {

// Throws a PermissionException unless the role may run the statement. A change to the data folder is checked later.
void check_statement(const duckdb::SQLStatement& statement, Role role);

// Makes the database refuse the table functions that are not allowed, and hide the settings that hold secrets. Call it
// again after an extension has been loaded.
void confine_functions(duckdb::DatabaseInstance& database);

}  // namespace merganser
