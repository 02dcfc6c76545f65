// Forecasts each segment's load under a redistribution. A segment's load is its input rows plus its output rows. The
// forecast starts from the exact bucket counts, and refines them with the heavy keys.
#pragma once

#include <optional>
#include <vector>

#include "adapt/heavy_keys.h"

namespace merganser::adapt {

struct LoadForecast {
  std::vector<HeavyKey> keys;
  std::vector<double> likely;  // the load of each segment, including `nulls`
  std::vector<double> sure;    // like `likely`, but counting only what is beyond sampling doubt
  std::vector<double> nulls;   // the load of preserved rows with NULL keys, which stay where they are

  [[nodiscard]] double mean() const;
  [[nodiscard]] double busiest() const;
  // Returns the largest multiple of the mean load that some segment surely has. Each segment's sure load is compared
  // with the mean of that load and the other segments' likely loads.
  [[nodiscard]] double sure_imbalance() const;
};

// Returns nothing unless both sides are held and have their rows counted by bucket.
[[nodiscard]] std::optional<LoadForecast> forecast_load(const JoinPlan& plan, const Sides& sides, int segments);

}  // namespace merganser::adapt
