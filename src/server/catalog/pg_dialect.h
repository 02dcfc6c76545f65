// Rewrites what PostgreSQL's clients write, and DuckDB would not understand.
//
// Any statement may name the database that the client logged in to, or SHOW a setting. All else is rewritten only in
// statements that read pg_catalog, so that the users' own SQL stays DuckDB's.
#pragma once

#include <span>

#include "server/session/backend.h"

namespace merganser::server {

[[nodiscard]] bool reads_pg_catalog(std::span<const Token> tokens);
[[nodiscard]] std::string to_duckdb_dialect(std::span<const Token> tokens, Backend& backend);

}  // namespace merganser::server
