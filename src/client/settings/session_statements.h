// Statements whose effect the segments or a restored session need too: SET, RESET, LOAD, ATTACH and secrets.
#pragma once

#include "client/session.h"

namespace merganser {

[[nodiscard]] bool is_session_statement(const duckdb::SQLStatement& statement);

// Runs it on the coordinator and, if that succeeds, passes it on. Expressions are evaluated here, once,
// as segments lack the coordinator's variables and macros.
[[nodiscard]] Rows run_session_statement(Statement statement, Session& session);

// Repeats the changes to the whole database that other sessions have made since this one last looked.
void follow_other_sessions(Session& session);

// The first session calls this once it has applied the options. Later sessions then start from the same settings.
// Neither function leaves anything in the journal, since a connection that restores this one has its own options.
void keep_opening_settings(Session& session);
void apply_opening_settings(Session& session);

}  // namespace merganser
