// Whether the uncopied side of a broadcast is uneven enough to be dealt round-robin first.
// That is a step of the routing and changes no strategy, so a profile does not list it among the rules.
#pragma once

#include <optional>
#include <string>

#include "adapt/join_stats.h"
#include "adapt/policy.h"

namespace merganser::adapt {

struct UnevenProbe {
  Policy policy;

  [[nodiscard]] std::optional<JoinPlan> apply(const JoinPlan& plan, const JoinStats& stats) const;
  [[nodiscard]] std::string explain(const JoinPlan& plan, const JoinStats& stats) const;

  // Whether a keyless join does so much for each probe row that holding them, to see where they lie, is a trifle.
  [[nodiscard]] bool worth_a_hold(const JoinPlan& plan, const JoinStats& stats) const;
  // Says why the probe side should be counted for this rule, if it should.
  [[nodiscard]] std::optional<std::string> why_count_probe(const JoinPlan& plan, const ProbeRange& range) const;
};

}  // namespace merganser::adapt
