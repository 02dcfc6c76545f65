#include "planner/optimize.h"

#include "duck/long_joins.h"
#include "duck/optimizer_passes.h"
#include "planner/plan_limits.h"
#include "planner/table_names.h"

namespace merganser {

void optimize_for_segments(duckdb::Optimizer& optimizer, OperatorPtr& plan, const Settings& settings,
                           const TableNameLookup& table_of) {
  using duckdb::OptimizerType;
  std::vector unwanted{
      OptimizerType::LATE_MATERIALIZATION,        // joins on a file's index, which starts again on each segment
      OptimizerType::COMPRESSED_MATERIALIZATION,  // changes how keys are encoded
      OptimizerType::JOIN_FILTER_PUSHDOWN};       // our own run-time filters replace it
  check_plan_limits(*plan);                       // before the optimizer, whose time grows much faster than the plan
  // DuckDB takes minutes to order a long run of joins, and the order will be chosen from measurements anyway.
  const bool skips_ordering = settings.measures_joins() && has_long_run_of_joins(*plan);
  if (skips_ordering) {
    unwanted.push_back(OptimizerType::JOIN_ORDER);
  }
  run_optimizer_passes(optimizer, plan, unwanted);
  check_plan_limits(*plan);  // inlined CTEs have made it larger
  // The ordering pass also makes the estimates, so without it those that are left mean nothing.
  if (skips_ordering) {
    for_each_operator(plan, [](OperatorPtr& op) { op->has_estimated_cardinality = false; });
  }
  qualify_join_columns(*plan, table_of);
}

}  // namespace merganser
