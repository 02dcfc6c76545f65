// Reads both sides' sketches into one list of heavy keys, and says what rows of a key cost a segment.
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
  std::string_view label;  // into a sketch; may be empty
  KeyRows likely;
  KeyRows sure;  // less three standard errors of sampling
};

// Every key that either side's Space-Saving list names. Empty unless both sides have both sketches.
[[nodiscard]] std::vector<HeavyKey> heavy_keys(JoinType type, const Sides& sides);

// The output of many keys too light to name, supposing that each row finds one match.
[[nodiscard]] double light_output(JoinType type, double probe_rows, double build_rows);

}  // namespace merganser::adapt
