// Medians and quantiles with no GROUP BY, for which only the values near each quantile come to one segment.
// docs/correctness.md has the method.
#pragma once

#include "planner/spread/held_input.h"

namespace merganser {

// Whether it has no groups, and has only exact quantiles beside calls with two phases.
[[nodiscard]] bool can_spread_quantiles(const duckdb::LogicalAggregate& aggregate);

// Returns the aggregate's row, or nothing if the rows are too few to gain.
[[nodiscard]] std::optional<Fragment> spread_quantiles(const HeldInput& input,
                                                       const duckdb::LogicalAggregate& aggregate);

}  // namespace merganser
