// Finds a type for each parameter that the client has left open. PostgreSQL's clients must know them all beforehand,
// while DuckDB settles many only once it has the values.
#pragma once

#include <set>

#include "client/describe.h"
#include "server/values/pg_types.h"

namespace merganser::server {

struct Inferred {
  std::vector<std::optional<PgType>> parameters{};  // none for one that the statement does not use
  duckdb::child_list_t<duckdb::LogicalType> columns{};
};

// The numbers of $1, $2 and so on, from 0.
[[nodiscard]] std::set<std::size_t> parameters_in(std::span<const Token> tokens);

// Call this within a statement of the session. `declared` has an entry for each parameter.
[[nodiscard]] Inferred infer_types(std::string_view sql, const std::vector<std::optional<PgType>>& declared,
                                   bool is_of_catalog, Session& session);

}  // namespace merganser::server
