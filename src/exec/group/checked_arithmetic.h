// Integer and decimal +, - and × that check for overflow once a batch, where DuckDB calls a function for each row.
// Likewise, // and % by a constant multiply instead of dividing, while the numbers are small.
// A batch that may have overflowed, or has a large number, goes to DuckDB's own function, so results and errors are
// DuckDB's.
#pragma once

#include "duckdb/planner/expression/bound_function_expression.hpp"

namespace merganser {

// Makes `call` check by the batch if it is such an operation, and leaves any other call as it is.
void use_batch_arithmetic(duckdb::BoundFunctionExpression& call);

}  // namespace merganser
