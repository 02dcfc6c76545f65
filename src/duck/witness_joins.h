// DuckDB plans EXISTS (… WHERE a.lot = b.lot AND a.ask > b.bid) as an inner join that makes every matching pair, and
// then looks the outer rows up among those. This makes it a semi join, which stops at the first witness.
#pragma once

#include "duck/plan_edits.h"

namespace merganser {

// Call this once filters have been pushed down, and before DuckDB's own pass on such subqueries.
void stop_at_first_witness(duckdb::Binder& binder, OperatorPtr& plan);

}  // namespace merganser
