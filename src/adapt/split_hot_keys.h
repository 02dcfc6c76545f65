// The rule that evens out a redistribution whose busiest segment would get well over the mean load. A segment's load is
// its input rows plus its output rows.
//
// Suppose that key 7 has a million probe rows and one build row. Hashing would send them all to one segment. Instead,
// the build row is copied to every segment, and the probe rows are dealt out round-robin.
//
// Rows with different keys never match, so each hot key may be routed in its own way: its rows on one side are copied,
// and its rows on the other side are dealt. Build rows can always be copied. Probe rows can be copied only if a probe
// row's outcome does not depend on all its matches (see JoinTraits). Otherwise the rule may swap the sides to get the
// copy that it needs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapt/join_stats.h"
#include "adapt/policy.h"

namespace merganser::adapt {

struct SplitHotKeys {
  static constexpr std::string_view kName = "split_hot_keys";
  // The rule acts above this multiple of the mean load, which is measured in docs/study.md, "Hot keys".
  static constexpr double kTrigger = 1.3;
  // Once the rule acts, it treats every key above this share of the mean load as hot.
  static constexpr double kHotShare = 1.0 / 64;
  Policy policy;

  [[nodiscard]] std::optional<JoinPlan> apply(const JoinPlan& plan, const JoinStats& stats) const;
  [[nodiscard]] std::string explain(const JoinPlan& plan, const JoinStats& stats) const;
};

}  // namespace merganser::adapt
