// Estimates a fragment's rows by running it over a small part of its scan.
#pragma once

#include "plan/fragment.h"

namespace merganser {

struct SamplePlan {
  LogicalStep* source = nullptr;  // the fragment's scan
  Step thinned{};                 // to stand in for it
  std::uint64_t source_rows = 0;
  std::uint64_t sampled_rows = 0;
};

// Nothing unless each output row stems from one scanned row, a second run leaves no trace, and the sample is cheap.
[[nodiscard]] std::optional<SamplePlan> plan_sample(Fragment& rows, int segments);

}  // namespace merganser
