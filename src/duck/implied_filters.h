// From `(p.size = 1 AND l.count < 5) OR (p.size = 2 AND l.count < 9)` it follows that `p.size = 1 OR p.size = 2`, which
// can be tested before the join. DuckDB sees that too, but not once it has taken a common term out of the OR.
#pragma once

#include "duck/plan_edits.h"

namespace merganser {

void add_implied_filters(OperatorPtr& plan);

}  // namespace merganser
