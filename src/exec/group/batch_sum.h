// A faster ungrouped count, and sum or average of integers or decimals. None has a branch on NULLs. Each batch is added
// up in 64 bits, and only then added to DuckDB's 128-bit state.
#pragma once

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"

namespace merganser {

// Makes `call` work by batches if it is such an aggregate, and leaves any other call as it is.
void use_batch_sum(duckdb::BoundAggregateExpression& call);

}  // namespace merganser
