// DuckDB branches on each row's NULL or truth, which the processor cannot guess after an outer or mark join. These
// replacements have no such branch. Each leaves any other expression as it is.
#pragma once

#include "duckdb/planner/expression.hpp"

namespace merganser {

// For COALESCE of a value of fixed size and a constant.
void use_batch_coalesce(duckdb::unique_ptr<duckdb::Expression>& expression);

// For a filter's terms that are a boolean column, or its negation. They turn false where they were NULL.
void use_batch_truth(duckdb::unique_ptr<duckdb::Expression>& filter);

}  // namespace merganser
