// Computes window functions for rows of which each segment has one stretch, in the order of the segments.
//
// Suppose that segment 0 has the values 1, 2 and segment 1 has 3, 4. Their own running sums are 1, 3 and 3, 7. The
// coordinator reads each stretch's last row, and has segment 1 add the 3 that came before it.
#pragma once

#include "planner/planner.h"

namespace merganser {

// Returns the rows with one more column for each function. The functions have one order, and none is a grand total.
[[nodiscard]] Fragment window_over_stretches(Planner& planner, Fragment rows, const Expressions& functions);

}  // namespace merganser
