// Groupings that are cheaper as a fine grouping whose groups are grouped again. docs/correctness.md has the argument.
#pragma once

#include "planner/planner.h"

namespace merganser {

// Each takes `rows` only if it returns a plan.

// Under a long ROLLUP, each set is made from the groups of the next finer one, and not from all rows.
[[nodiscard]] std::optional<Fragment> roll_up_by_levels(Planner& planner, Fragment& rows,
                                                        const duckdb::LogicalAggregate& aggregate);
// The argument of the DISTINCT aggregates becomes one more key of a first grouping.
[[nodiscard]] std::optional<Fragment> group_distinct_values(Planner& planner, Fragment& rows,
                                                            const duckdb::LogicalAggregate& aggregate);

}  // namespace merganser
