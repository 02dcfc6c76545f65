// Builds the queries whose rows the segments write.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/session.h"
#include "duckdb/parser/statement/select_statement.hpp"
#include "store/manifest.h"

namespace merganser {

using Select = duckdb::unique_ptr<duckdb::SelectStatement>;

// Returns `query` as a statement of its own, with the text and the parameters of `whole`, which the query was part of.
[[nodiscard]] Select detach_query(const duckdb::QueryNode& query, const duckdb::SQLStatement& whole);

// A query with no rows.
[[nodiscard]] Select empty_query(const duckdb::SQLStatement& whole);

// Returns a query for the rows of `source` in the form that a table's files hold. Column i is taken from position
// `positions[i]` of the source, or is NULL if that is absent. Each value is cast to its declared type, checked against
// NOT NULL, and cast to the files' type.
[[nodiscard]] Select rows_to_store(Select source, const std::string& table, const std::vector<StoredColumn>& columns,
                                   const std::vector<std::optional<std::size_t>>& positions,
                                   duckdb::ClientContext& context);

}  // namespace merganser
