// Combines both sides' sketches into one list of heavy keys, with the load that each key's rows put on a segment.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "adapt/join_stats.h"

namespace merganser::adapt {

struct KeyRows {
  double probe = 0;
  double build = 0;
  double output = 0;

  [[nodiscard]] double load() const { return probe + build + output; }
};

struct HeavyKey {
  std::uint64_t hash = 0;
  std::string_view label;  // points into a sketch; may be empty
  KeyRows likely;
  KeyRows sure;  // the likely counts less three standard errors of sampling
};

// Returns every key that either side's Space-Saving list names. The result is empty unless both sides have both a
// Space-Saving list and a Count-Min sketch.
[[nodiscard]] std::vector<HeavyKey> heavy_keys(JoinType type, const Sides& sides);

// Estimates the output rows of all the keys that are too light to be listed, supposing that each row finds one match.
[[nodiscard]] double light_output(JoinType type, double probe_rows, double build_rows);

}  // namespace merganser::adapt
