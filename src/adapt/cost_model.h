// What a strategy costs the busiest segment, in milliseconds.
#pragma once

#include "adapt/join_stats.h"
#include "adapt/policy.h"

namespace merganser::adapt {

// docs/study.md measures the last under "The rule's constants", and tests the model as a whole.
inline constexpr double kCacheBytes = 8.0 * (1U << 20);  // of a larger table, only this much is cached
inline constexpr double kTableBytesPerRow = 16;          // a table's directory and stored hash, beyond the row itself
inline constexpr double kJoinedRowNs = 15;  // an input or output row, with the work that follows it downstream
inline constexpr double kSwitchMs = 1;      // the further stage that a change of plan may add

// All but the wire and spilling are divided among a segment's threads.
struct Cost {
  double hold_ms = 0;
  double wire_ms = 0;
  double receive_ms = 0;
  double build_ms = 0;
  double probe_ms = 0;
  double spill_ms = 0;
  double table_bytes = 0;  // on the busiest segment
  double bytes_moved = 0;  // by all segments together
  double later_ms = 0;     // of the next motion, which a redistribution would have spared

  [[nodiscard]] double ms() const { return hold_ms + wire_ms + receive_ms + build_ms + probe_ms + spill_ms + later_ms; }
  [[nodiscard]] bool spills() const { return spill_ms > 0; }
};

// The cost of running `plan` with `motion` in place of its own. A hold that is already made costs nothing.
[[nodiscard]] Cost cost_of(Motion motion, const JoinPlan& plan, const Sides& sides, const Cluster& cluster);

[[nodiscard]] double table_bytes(const SideStats& side);
[[nodiscard]] double hold_ms(const SideStats& side, const Cluster& cluster);
// Testing every pair of a keyless join once, spread evenly.
[[nodiscard]] double pair_test_ms(const Sides& sides, const Cluster& cluster);
// One segment's time for work that its threads share.
[[nodiscard]] double shared_ms(double thread_ns, const Cluster& cluster);
// One segment's time to send or receive so many bytes.
[[nodiscard]] double wire_ms(double bytes, const Cluster& cluster);

// Whether a saving exceeds S, in time or in bytes, and the cost of switching. At S = 0 any saving of time does.
[[nodiscard]] bool worth_switching(const Policy& policy, double saved_ms, double saved_bytes = 0);

}  // namespace merganser::adapt
