// A faster ungrouped sum of integers or decimals. It adds up each batch in 64 bits, and only then adds the result to
// DuckDB's 128-bit state.
#pragma once

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"

namespace merganser {

// Makes `call` use the batch sum if it is such a sum, and leaves any other call as it is.
void use_batch_sum(duckdb::BoundAggregateExpression& call);

}  // namespace merganser
