// The largest plans that are distributed. docs/limits.md states these.
#pragma once

namespace duckdb {
class LogicalOperator;
}

namespace merganser {

// Throws if the plan has too many joins, or is too deep for the recursions that cut, ship and run it.
void check_plan_limits(const duckdb::LogicalOperator& plan);

}  // namespace merganser
