// Filters a shared CTE, before it is held, by the OR of what its readers will be joined to.
#pragma once

#include "planner/planner.h"

namespace merganser {

// A column gets a filter only if every reader joins it to a small input that does not itself read the CTE.
// Those inputs are run and held, and the CTE's query then reads the holds.
[[nodiscard]] std::vector<PushedFilter> filters_for_cte(Planner& planner, Operator& cte);

}  // namespace merganser
