// Rule: builds the table on the probe side when that turned out much the smaller.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapt/join_stats.h"
#include "adapt/policy.h"

namespace merganser::adapt {

struct SwapSides {
  static constexpr std::string_view kName = "swap_sides";
  static constexpr double kFactor = 4;  // how many times smaller its table must be
  Policy policy;

  [[nodiscard]] std::optional<JoinPlan> apply(const JoinPlan& plan, const JoinStats& stats) const;
  [[nodiscard]] std::string explain(const JoinPlan& plan, const JoinStats& stats) const;
  // Says why the probe side should be counted for this rule, if it should.
  [[nodiscard]] std::optional<std::string> why_count_probe(const JoinPlan& plan, const ProbeRange& range) const;
};

}  // namespace merganser::adapt
