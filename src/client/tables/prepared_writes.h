// PREPARE and EXECUTE of a write to a stored table, which DuckDB cannot plan by itself.
#pragma once

#include "client/session.h"
#include "duckdb/parser/statement/execute_statement.hpp"
#include "duckdb/parser/statement/prepare_statement.hpp"

namespace merganser {

// Makes a prepared statement that is bound only when it is executed.
void prepare_unbound(const std::string& name, Statement statement, duckdb::ClientContext& context);

// Returns false unless the statement writes to a table of the data folder.
[[nodiscard]] bool prepare_write(const duckdb::PrepareStatement& prepare, Session& session);
// If the prepared statement writes to such a table, returns it, and makes the arguments the session's parameters.
[[nodiscard]] Statement write_to_execute(const duckdb::ExecuteStatement& execute, Session& session);

}  // namespace merganser
