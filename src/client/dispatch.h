// Sends each statement to whoever carries it out.
#pragma once

#include "client/answer.h"
#include "client/sql/dialect.h"

namespace merganser {

// DuckDB expands PIVOT and some pragmas into several statements, or into none. Throws if the session may not run them.
[[nodiscard]] duckdb::vector<Statement> parse_statement(const PlainSql& sql, Session& session);

// Parses and starts the session's open statement.
[[nodiscard]] Answer dispatch(const StatementText& statement, Session& session);

}  // namespace merganser
