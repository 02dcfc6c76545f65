// Statements whose effect the segments or a restored session need too: SET, RESET, LOAD, ATTACH and secrets.
#pragma once

#include "client/session.h"

namespace merganser {

[[nodiscard]] bool is_session_statement(const duckdb::SQLStatement& statement);

// Runs it on the coordinator and, if that succeeds, passes it on. Expressions are evaluated here, once,
// as segments lack the coordinator's variables and macros.
[[nodiscard]] Rows run_session_statement(Statement statement, Session& session);

}  // namespace merganser
