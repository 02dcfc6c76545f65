// The life of a join: hold the build side, fold its summaries, filter the probe side, decide once, and move.
#pragma once

#include "coordinator/lowering.h"

namespace merganser {

// Filters that cannot pass the join stay in `demand`.
[[nodiscard]] Fragment lower_join(Lowering& lowering, OperatorPtr join, Demand& demand);

}  // namespace merganser
