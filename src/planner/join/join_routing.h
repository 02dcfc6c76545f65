// What a verdict means for each side's rows, and what is known of the output's placement afterwards.
// docs/correctness.md proves each routing.
#pragma once

#include "planner/join/join_input.h"

namespace merganser {

// The placement that a redistribution would make.
struct Hashing {
  std::vector<std::uint32_t> keys;  // the join's keys that are hashed, in order
  std::uint32_t bucket_count = adapt::kBuckets;
  bool probe_placed = false;
  bool build_placed = false;
  bool uses_all_keys = true;  // and in the join's own order, as the build side's hold and sketches do
};

// A side that is already hashed keeps its placement, and the other adopts it whole. The probe side goes first.
[[nodiscard]] Hashing choose_hashing(const JoinInput& probe, const JoinInput& build);
[[nodiscard]] std::vector<KeySpec> hashed_key_columns(const JoinInput& input, const Hashing& hashing);

// How a side must be bucketed before it is read, if its hold does not serve as it is.
[[nodiscard]] std::optional<HoldSpec> recut_for(const adapt::JoinPlan& plan, const Hashing& hashing,
                                                const JoinInput& input, JoinSide side);

// `probe_is_single` says that the probe side stays on segment 0, which is then the only one to need a copy.
[[nodiscard]] HoldRead read_for(const adapt::JoinPlan& plan, const JoinInput& input, JoinSide side,
                                bool probe_is_single);

[[nodiscard]] Placement output_placement(const adapt::JoinPlan& plan, const Hashing& hashing, const JoinInput& probe,
                                         const JoinInput& build, const std::vector<JoinOutput>& outputs);

}  // namespace merganser
