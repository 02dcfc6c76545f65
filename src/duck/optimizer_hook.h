// Lets the coordinator take a plan after DuckDB has bound it, and before DuckDB optimises it.
#pragma once

#include <functional>

#include "duck/plan_edits.h"
#include "duckdb/optimizer/optimizer.hpp"

namespace merganser {

// Returns true if it has optimised the plan, which DuckDB then leaves as it is.
using OptimizerHook = std::function<bool(duckdb::Optimizer& optimizer, OperatorPtr& plan)>;

// The database must then be opened with open_duckdb(), whose guards finish every plan.
void add_optimizer_hook(duckdb::DBConfig& config, OptimizerHook hook);

}  // namespace merganser
