// Rule: runs a small keyless FULL OUTER join as an outer join, plus an outer join that finds the other side's
// unmatched rows, under a union. That needs no match bitmaps, but tests each pair twice.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapt/join_stats.h"
#include "adapt/policy.h"

namespace merganser::adapt {

struct FullOuterRewrite {
  static constexpr std::string_view kName = "full_outer_rewrite";
  static constexpr double kMaxSecondTestMs = 20;
  Policy policy;

  [[nodiscard]] std::optional<JoinPlan> apply(const JoinPlan& plan, const JoinStats& stats) const;
  [[nodiscard]] std::string explain(const JoinPlan& plan, const JoinStats& stats) const;

  // Whether it could apply to a probe side that is no smaller than the one supposed in `stats`.
  [[nodiscard]] bool could_apply(const JoinPlan& plan, const JoinStats& stats) const;
  // Says why the probe side should be counted for this rule, if it should.
  [[nodiscard]] std::optional<std::string> why_count_probe(const JoinPlan& plan, const ProbeRange& range) const;
  // Says why the rule cannot act, where no count is called for.
  [[nodiscard]] std::string explain_uncounted(const JoinPlan& plan, const ProbeRange& range) const;
};

}  // namespace merganser::adapt
