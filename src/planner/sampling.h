// Estimates a fragment's rows by running it over a small part of its scans.
#pragma once

#include "stage/fragment.h"

namespace merganser {

struct SamplePlan {
  std::vector<std::pair<LogicalStep*, Step>> stand_ins{};  // for each of the fragment's scans
  std::uint64_t source_rows = 0;
  std::uint64_t sampled_rows = 0;

  // Puts the stand-ins into the fragment, or takes them out again.
  void swap_scans() {
    for (auto& [scan, stand_in] : stand_ins) {
      std::swap(scan->step, stand_in);
    }
  }
};

// Returns nothing unless each output row stems from one scanned row, a second run leaves no trace, and the sample is
// cheap.
[[nodiscard]] std::optional<SamplePlan> plan_sample(Fragment& rows, int segments);

}  // namespace merganser
