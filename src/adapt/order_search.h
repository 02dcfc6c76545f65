// Finds an order for a region's joins.
#pragma once

#include "adapt/subplans.h"

namespace merganser::adapt {

// Up to this many inputs, every order with no cross product is compared. Past it, the search is greedy.
inline constexpr std::size_t kMostInputsForExactSearch = 12;

// An order has a cross product only where no key connects the inputs.
[[nodiscard]] SubplanPtr cheapest_plan(Subplans& plans);

// Any valid order, with as few cross products. The graph's figures are not read.
[[nodiscard]] JoinOrder random_order(const JoinGraph& graph, std::uint64_t seed);

}  // namespace merganser::adapt
