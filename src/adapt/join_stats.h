// The figures that a rule goes by.
#pragma once

#include <optional>

#include "adapt/cluster.h"
#include "adapt/join_plan.h"
#include "adapt/summary.h"

namespace merganser::adapt {

struct SideStats {
  double rows = 0;
  double bytes = 0;
  const FoldedSummary* picture = nullptr;  // null for a side that is not held, whose size is only supposed

  [[nodiscard]] bool held() const { return picture != nullptr; }
  [[nodiscard]] double row_bytes() const { return rows > 0 ? bytes / rows : 0; }

  template <class T>
  [[nodiscard]] const T* find() const {
    return held() ? picture->total.find<T>() : nullptr;
  }
};

// Returns nothing if there is no folded summary, or if it has no sizes.
[[nodiscard]] std::optional<SideStats> observe(const FoldedSummary* picture);

struct Sides {
  SideStats build;
  SideStats probe;
};

struct JoinStats {
  Cluster cluster{};
  std::optional<Sides> planned_sides{};  // as they were before any swap; absent when the stats are empty

  // The sides as `plan` runs them. It returns nothing where no rule may act: the stats are empty, or the plan is
  // streaming.
  [[nodiscard]] std::optional<Sides> sides_for(const JoinPlan& plan) const;
};

// A join whose probe side has not run, at the sizes that the side may turn out to have.
struct ProbeRange {
  JoinStats least{};
  JoinStats likely{};
  JoinStats most{};
};

}  // namespace merganser::adapt
