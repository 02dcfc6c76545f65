// An ungrouped sum of integers or decimals that adds a batch in 64 bits, and only then to DuckDB's 128-bit state.
#pragma once

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"

namespace merganser {

// Leaves any other call as it is.
void use_batch_sum(duckdb::BoundAggregateExpression& call);

}  // namespace merganser
