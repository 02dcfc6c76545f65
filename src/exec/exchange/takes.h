// What a motion means for one reader and one owner.
#pragma once

#include <vector>

#include "protocol/hold_spec.h"

namespace merganser {

[[nodiscard]] std::vector<Take> takes_of(const HoldRead& read, int reader, int owner, const adapt::Weights& weights);

}  // namespace merganser
