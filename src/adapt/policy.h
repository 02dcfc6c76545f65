// The settings that the planners and the rules obey.
#pragma once

#include <cstdint>

namespace merganser::adapt {

enum class SwitchPolicy : std::uint8_t { kCost, kThreshold };
enum class StaticPlanner : std::uint8_t { kLinear, kThreshold, kBroadcast, kRedistribute };
enum class JoinOrdering : std::uint8_t { kMeasured, kPlanned };

struct Policy {
  bool adaptive_join = false;
  SwitchPolicy adaptive_policy = SwitchPolicy::kCost;
  StaticPlanner planned_motion = StaticPlanner::kLinear;
  // The defaults of these three settings are measured in docs/study.md, "The rule's constants".
  double switch_factor = 2;
  double switch_min_saving_ms = 5;
  std::uint64_t switch_min_saving_bytes = std::uint64_t{16} << 20;
  bool skew_join = true;
  std::uint64_t max_broadcast_bytes = std::uint64_t{64} << 20;
  std::uint64_t target_partition_bytes = std::uint64_t{128} << 20;
  std::int64_t full_outer_rewrite_threshold = 10'000'000;  // -1 turns the rewrite off
  JoinOrdering join_order = JoinOrdering::kMeasured;
  double reorder_factor = 1.2;  // measured in docs/study.md, "The order of joins"
  bool early_aggregation = true;
};

}  // namespace merganser::adapt
