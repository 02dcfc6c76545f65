// ORDER BY … LIMIT over a wide table, in two passes. The first reads only the sort key, and finds the keys of the
// winning rows. Those filter the second pass, which so decodes the other columns of few rows.
#pragma once

#include "planner/planner.h"

namespace merganser {

// Leaves `rows` as they are unless they come straight from a scan, and a first pass is likely to pay.
void filter_by_winning_keys(Planner& planner, Fragment& rows, const FirstRows& wanted);

}  // namespace merganser
