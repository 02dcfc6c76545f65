// Runs DuckDB's optimizer pass by pass, so that a faulty pass can be left out, replaced or prepared for.
#pragma once

#include <span>

#include "duck/plan_edits.h"
#include "duckdb/optimizer/optimizer.hpp"

namespace merganser {

// Leaves out the passes in `unwanted`, and those in the user's disabled_optimizers.
void run_optimizer_passes(duckdb::Optimizer& optimizer, OperatorPtr& plan,
                          std::span<const duckdb::OptimizerType> unwanted);

// For a hook that has optimised the plan before DuckDB's own run of the passes, which then finds nothing to do.
void hide_from_optimizer(OperatorPtr& plan);
// Does nothing to a plan that is not hidden.
void reveal_hidden_plan(OperatorPtr& plan);

}  // namespace merganser
