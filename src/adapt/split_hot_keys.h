// Rule: levels a redistribution whose busiest segment would get well over the mean of input plus output rows.
//
// Keys cut a join into disjoint joins, so each hot key may have a routing of its own: its rows on one side are copied
// to every segment, and those on the other are dealt round-robin. Build rows can always be copied. Probe rows can
// only if the type does not settle them; where it does, the rule may swap the sides to get the copy it needs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapt/join_stats.h"
#include "adapt/policy.h"

namespace merganser::adapt {

struct SplitHotKeys {
  static constexpr std::string_view kName = "split_hot_keys";
  static constexpr double kTrigger = 1.3;        // of the mean load; measured in docs/study.md, "Hot keys"
  static constexpr double kHotShare = 1.0 / 64;  // of the mean load: once it acts, it splits every key above this
  Policy policy;

  [[nodiscard]] std::optional<JoinPlan> apply(const JoinPlan& plan, const JoinStats& stats) const;
  [[nodiscard]] std::string explain(const JoinPlan& plan, const JoinStats& stats) const;
};

}  // namespace merganser::adapt
