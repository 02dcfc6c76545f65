// Windows with no PARTITION BY, on all segments. Each segment takes one stretch of the window's order, and its results
// are then corrected by what came before that stretch. docs/correctness.md has each function's correction.
#pragma once

#include "planner/spread/held_input.h"

namespace merganser {

// Whether no function has a partition, and none needs all rows on one segment.
[[nodiscard]] bool can_spread_windows(duckdb::ClientContext& client, const Expressions& functions);

// Returns the input's columns and then one for each function, or nothing if the rows are too few to gain.
[[nodiscard]] std::optional<Fragment> spread_windows(const HeldInput& input, const Expressions& functions);

}  // namespace merganser
