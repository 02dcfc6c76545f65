// Runs DuckDB's optimiser on a plan that the segments will run.
#pragma once

#include "duck/plan_edits.h"
#include "duckdb/optimizer/optimizer.hpp"
#include "protocol/table_layout.h"
#include "stage/settings.h"

namespace merganser {

// Throws if the plan is past the limits of plan_limits.h.
void optimize_for_segments(duckdb::Optimizer& optimizer, OperatorPtr& plan, const Settings& settings,
                           const TableNameLookup& table_of);

}  // namespace merganser
