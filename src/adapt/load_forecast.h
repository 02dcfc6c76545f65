// Each segment's input plus output rows under a redistribution: exact bucket counts, refined by the heavy keys.
#pragma once

#include <optional>
#include <vector>

#include "adapt/heavy_keys.h"

namespace merganser::adapt {

struct LoadForecast {
  std::vector<HeavyKey> keys;
  std::vector<double> likely;  // by segment; includes `nulls`
  std::vector<double> sure;    // the same, with only what is beyond sampling doubt
  std::vector<double> nulls;   // the load of NULL-key rows that are kept, which stay where they are

  [[nodiscard]] double mean() const;
  [[nodiscard]] double busiest() const;
  // The largest multiple of the mean that some segment surely has: its own sure load against the others' likely ones.
  [[nodiscard]] double sure_imbalance() const;
};

// Nothing unless both sides are held and have their rows counted by bucket.
[[nodiscard]] std::optional<LoadForecast> forecast_load(const JoinPlan& plan, const Sides& sides, int segments);

}  // namespace merganser::adapt
