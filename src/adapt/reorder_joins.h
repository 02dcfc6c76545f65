// The rule that replaces the planned order of a region's joins when the measured inputs show a clearly cheaper order.
#pragma once

#include <string_view>

#include "adapt/order_verdict.h"

namespace merganser::adapt {

inline constexpr std::string_view kReorderJoins = "reorder_joins";

[[nodiscard]] OrderVerdict reorder_joins(const Policy& policy, const OrderEvidence& evidence, const JoinOrder& planned);

}  // namespace merganser::adapt
