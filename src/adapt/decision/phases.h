// The phases that the decision on one join can be in. Each holds only what is known by then.
//
//   build side held ──► UncountedProbe ──(a sample)──► UncountedProbe ──(a hold)──► CountedProbe
//
// A verdict may be final in any of them. If a summary is lost, there is no phase, and the plan stands.
#pragma once

#include <optional>
#include <string>

#include "adapt/decide.h"
#include "adapt/join_stats.h"

namespace merganser::adapt {

// The probe side has not run, so its size is known only within bounds. A sample closes those bounds.
class UncountedProbe {
 public:
  UncountedProbe(const JoinEvidence& evidence, const SideStats& build);

  // The figures at the probe side's likely size.
  [[nodiscard]] const JoinStats& stats() const { return range_.likely; }
  [[nodiscard]] std::string probe_rows_text() const;
  // These two are what adaptive_join adds, and what is done with or without it.
  void change_strategy(const Policy& policy, Verdict& verdict) const;
  void settle_routing(const Policy& policy, Verdict& verdict) const;
  // Whether a sample should come before a hold that the verdict asks for, and that `planned` does not need.
  [[nodiscard]] bool can_spare_hold(const JoinPlan& planned, const Verdict& verdict) const;

  // Whether cost_switch fires at the likely size, and no size within the bounds makes that a real loss.
  [[nodiscard]] bool switch_is_safe(const Policy& policy, const JoinPlan& plan) const;

 private:
  [[nodiscard]] bool count_may_pay(const Policy& policy, const JoinPlan& plan) const;
  [[nodiscard]] bool sample_may_pay(const Policy& policy, const JoinPlan& plan) const;

  ProbeRange range_;
  JoinStats underestimated_;             // the largest size that a hold is prepared for
  std::optional<JoinStats> whole_scan_;  // absent unless a sample could still be drawn
  bool is_sampled_;
};

// The probe side is held, so both sizes are exact.
class CountedProbe {
 public:
  // `before` is the phase that asked for the hold.
  CountedProbe(const Policy& policy, const JoinPlan& planned, const UncountedProbe& before, const SideStats& probe);

  [[nodiscard]] const JoinStats& stats() const { return stats_; }
  [[nodiscard]] std::string probe_rows_text() const;
  void change_strategy(const Policy& policy, Verdict& verdict) const;
  void settle_routing(const Policy& policy, Verdict& verdict) const;
  [[nodiscard]] static bool can_spare_hold(const JoinPlan& /*planned*/, const Verdict& /*verdict*/) { return false; }

 private:
  JoinStats stats_;
  bool was_held_to_switch_;  // the plan needed no hold, and this one was made for a switch away from the plan
};

[[nodiscard]] inline bool moves_probe(const JoinPlan& plan) {
  return plan.motion == Motion::kRedistribute && !plan.probe_placed;
}

[[nodiscard]] double ms_of(Motion motion, const JoinPlan& plan, const JoinStats& stats);
// Puts the cost of each motion in the verdict.
void record_costs(const JoinStats& stats, Verdict& verdict);

}  // namespace merganser::adapt
