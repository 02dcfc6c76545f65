// Swaps a bound aggregate's callbacks, so that its raw state leaves it or enters it as a BLOB.
#pragma once

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"

namespace merganser {

void emit_state(duckdb::BoundAggregateExpression& call);
[[nodiscard]] bool emits_state(const duckdb::BoundAggregateExpression& call);
void take_states(duckdb::BoundAggregateExpression& call, duckdb::idx_t state_column);

}  // namespace merganser
