// The rule that aggregates rows before they are joined. It applies when only a grouping reads the region, and
// aggregating first is clearly cheaper. A side that only proves that a match exists becomes a semi join. The rule
// chooses the order of the joins at the same time.
#pragma once

#include <string_view>

#include "adapt/order_verdict.h"

namespace merganser::adapt {

inline constexpr std::string_view kAggregateEarly = "aggregate_early";

// The evidence's graph must have a grouping. `joined_first` is the best order that can be had without this rule.
[[nodiscard]] OrderVerdict aggregate_early(const Policy& policy, const OrderEvidence& evidence,
                                           const OrderVerdict& joined_first);

}  // namespace merganser::adapt
