// A shipped plan has lost the statistics with which DuckDB drops its overflow checks. These kernels need none.
// Others avoid branches that the processor cannot guess.
#pragma once

#include "stage/step.h"

namespace merganser {

// On a segment, for a whole tree.
void use_fast_kernels(Operator& plan);

}  // namespace merganser
