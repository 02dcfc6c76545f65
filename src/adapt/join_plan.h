// One join's strategy: what the rules take and return.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "adapt/join_traits.h"
#include "adapt/motion.h"
#include "adapt/placement.h"

namespace merganser::adapt {

// A key whose rows on one side are copied to every segment, while those on the other are dealt round-robin.
struct HotKey {
  std::uint64_t hash = 0;
  std::string label;       // the key as text, or its hash if no segment labelled it
  double probe_share = 0;  // of that side's rows
  double build_share = 0;
  bool copy_probe = false;  // otherwise the build rows are copied

  void fields(auto& io) { io(hash, label, probe_share, build_share, copy_probe); }
  bool operator==(const HotKey&) const = default;
};

// A motion that follows the join, and that the join's own redistribution would spare.
struct LaterMotion {
  double row_bytes = 0;
  bool moves_groups = false;  // each segment groups its rows first, and moves only those partial groups

  bool operator==(const LaterMotion&) const = default;
};

// "Build" and "probe" always mean the sides as this plan runs them: a swap exchanges the type and the flags too.
struct JoinPlan {
  JoinType type = JoinType::kInner;
  bool keyed = true;
  bool may_redistribute = true;  // these three are further limited by `keyed` and by the type's traits
  bool may_swap = true;
  bool may_split = true;
  bool streaming = false;                 // keyed state outlives the stage, so no rule may touch the plan
  bool feeds_grouping = false;            // so the order of its output matters to the time
  bool probe_placed = false;              // the safe case: a redistribution would not move the probe side
  bool build_placed = false;              // nor the build side
  std::uint32_t bucket_count = kBuckets;  // of the placement that a redistribution would use

  Motion motion = Motion::kBroadcast;  // of the build side; kLocal on one segment

  // Set by the rules.
  bool swapped = false;
  std::vector<HotKey> hot_keys{};  // under kRedistribute; the heaviest first
  bool by_bucket = false;          // each hot key's whole bucket is routed with it, so no hold is cut again
  bool deal_nulls = false;         // under kRedistribute: NULL-key rows are dealt round-robin instead of staying
  bool deal_probe = false;         // under kBroadcast and kRoundRobin: the uncopied side is dealt round-robin first
  std::uint32_t passes = 1;        // under kRoundRobin: the buckets that the build side is cut into
  bool rewrite = false;            // a keyless FULL join runs as two outer joins under a union
  std::uint32_t units = 1;         // a forecast of the tables that a segment builds; each goes by its own memory

  std::optional<LaterMotion> later_motion{};  // set by the planner

  [[nodiscard]] bool can_redistribute() const { return keyed && may_redistribute; }
  [[nodiscard]] bool can_swap() const { return may_swap && traits(type).can_swap; }
  bool operator==(const JoinPlan&) const = default;
};

// The same join with its sides exchanged.
[[nodiscard]] JoinPlan with_sides_swapped(JoinPlan plan);

}  // namespace merganser::adapt
