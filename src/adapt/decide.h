// The one decision taken for each join, once its build side is held:
//
//   Verdict verdict = decide(policy, evidence);
//   if (verdict.sample_probe_first) {  // only if probe_bounds.source_rows offered a sample
//     evidence.probe_bounds.sampled_rows = <the probe side's rows, going by that sample>;
//     verdict = decide(policy, evidence);
//   }
//   if (verdict.hold_probe_first) {
//     evidence.probe_held = true;
//     evidence.probe = <the folded summary of the held probe side, or null if a summary was lost>;
//     verdict = decide(policy, evidence);  // final
//   }
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "adapt/cluster.h"
#include "adapt/join_plan.h"
#include "adapt/policy.h"
#include "adapt/summary.h"

namespace merganser::adapt {

// What is known of a probe side that has not run.
struct ProbeBounds {
  double estimated_rows = 0;
  std::uint64_t least_rows = 0;
  std::optional<std::uint64_t> most_rows{};
  double row_bytes = 8;
  std::optional<std::uint64_t> source_rows{};  // of its scan, if a cheap sample can be drawn from that
  std::optional<double> sampled_rows{};        // its own, going by the sample
};

// A folded summary needs Sizes. To find hot keys, both need BucketRows, SpaceSaving and CountMin too.
struct JoinEvidence {
  JoinPlan plan{};  // as planned, in every call
  Cluster cluster{};
  const FoldedSummary* build = nullptr;  // null if a summary was lost
  ProbeBounds probe_bounds{};
  bool probe_held = false;
  const FoldedSummary* probe = nullptr;  // null until it is held, or if a summary was lost
};

struct Verdict {
  // Hold the probe side, then ask again. Always set when the probe side is to be redistributed and must move,
  // and never once it is held.
  bool hold_probe_first = false;
  JoinPlan plan{};
  std::vector<std::string> rules{};  // those that changed something
  std::string reason{};              // with figures, also when nothing acts
  std::string would_change{};        // while adaptive_join is off: what the rules would have done, if anything
  double broadcast_ms = 0;
  double redistribute_ms = 0;       // 0 for a join that cannot be redistributed
  bool sample_probe_first = false;  // a sample could change this verdict, or spare the hold
};

[[nodiscard]] Verdict decide(const Policy& policy, const JoinEvidence& evidence);

}  // namespace merganser::adapt
