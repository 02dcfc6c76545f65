// Rule: aggregates rows before they are joined, when only a grouping reads the region and that is clearly cheaper.
// A side that only proves that a match exists becomes a semi join. The order of the joins is chosen with it.
#pragma once

#include <string_view>

#include "adapt/order_verdict.h"

namespace merganser::adapt {

inline constexpr std::string_view kAggregateEarly = "aggregate_early";

// The graph has a grouping. `joined_first` is the best that can be done without this rule.
[[nodiscard]] OrderVerdict aggregate_early(const Policy& policy, const OrderEvidence& evidence,
                                           const OrderVerdict& joined_first);

}  // namespace merganser::adapt
