// The crossover chart: one join's two modelled costs, and the dead zone in which its plan stands.
#pragma once

#include <string>

#include "profile/profile.h"

namespace merganser {

// Inline SVG that holds no user's text. Empty unless the join had both motions to choose from.
[[nodiscard]] std::string crossover_chart(const JoinProfile& join);

}  // namespace merganser
