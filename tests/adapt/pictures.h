// Pictures of holds that never existed, for the rules to judge.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "adapt/join_stats.h"

namespace merganser::adapt {

inline constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;

std::uint64_t hash_of(std::uint64_t key);

// Only sizes, with the rows spread evenly.
FoldedSummary sized(std::uint64_t rows, std::uint64_t bytes, int segments = 8);

// Key k has `rows_by_key[k]` rows.
struct KeyedSide {
  std::vector<std::uint64_t> rows_by_key{};
  std::vector<std::uint64_t> null_rows_by_segment{};
  bool key_0_on_one_segment = false;
  std::uint64_t sample_weight = 64;
};

// Samples the side as segments would, and folds their encoded summaries.
FoldedSummary sketched(const KeyedSide& side, int segments, std::uint64_t seed);

// The pictures must outlive the stats.
JoinStats stats_of(const FoldedSummary& build, const FoldedSummary& probe, Cluster cluster = {.segments = 8});

}  // namespace merganser::adapt
