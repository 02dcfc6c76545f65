// Lets a plan fail with DuckDB's own kind of error for a broken constraint.
#pragma once

#include "duck/plan_edits.h"

namespace merganser {

void register_constraint_failure(duckdb::DatabaseInstance& database);

// An expression of that type, which throws its message if it is evaluated.
[[nodiscard]] ExpressionPtr constraint_failure(duckdb::ClientContext& client, ExpressionPtr message,
                                               const duckdb::LogicalType& type);

}  // namespace merganser
