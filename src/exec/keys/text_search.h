// LIKE and contains() with a constant pattern. DuckDB stops at each occurrence of a piece's first byte. This tests
// sixteen places at once, for the piece's first and last bytes.
#pragma once

#include "duckdb/planner/expression/bound_function_expression.hpp"

namespace merganser {

// Leaves any other call as it is, and so a pattern that has `_`.
void use_text_search(duckdb::BoundFunctionExpression& call);

}  // namespace merganser
