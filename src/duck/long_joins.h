// Plans with dozens of adjoining joins. Given all their conditions at once, DuckDB's filter pushdown derives every
// implied equality anew at each join, which takes minutes for 200 joins on one key. So each join is first given its own
// conditions.
#pragma once

#include "duck/plan_edits.h"

namespace merganser {

// Whether so many joins follow each other, with only filters between them, that DuckDB is slow to order them.
[[nodiscard]] bool has_long_run_of_joins(const Operator& plan);

// Moves the filters above and among such joins to the lowest join or input that has their columns.
void place_filters_in_long_runs(OperatorPtr& plan);

}  // namespace merganser
