// The operators that a region is put together from. Only the planner reads them.
#pragma once

#include "adapt/static_planner.h"
#include "planner/join/join_parts.h"
#include "stage/fragment.h"

namespace merganser {

class RegionOperator : public duckdb::LogicalExtensionOperator {
 public:
  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& /*client*/,
                                       duckdb::PhysicalPlanGenerator& /*generator*/) override {
    throw duckdb::InternalException("A region's operator must be planned before it runs");
  }

 protected:
  void ResolveTypes() override { throw duckdb::InternalException("A region's operator is given its types"); }
};

// An input that has been planned already, to be measured.
class PlannedInput : public RegionOperator {
 public:
  PlannedInput(Fragment planned, double estimated_rows) : rows(std::move(planned)) {
    types = rows.types();
    SetEstimatedCardinality(whole_rows(estimated_rows));
  }
  static PlannedInput* from(Operator& op) { return dynamic_cast<PlannedInput*>(&op); }

  Fragment rows;
};

// A join whose place in the order is settled.
class OrderedJoin : public RegionOperator {
 public:
  static OrderedJoin* from(Operator& op) { return dynamic_cast<OrderedJoin*>(&op); }

  JoinId id = 0;
  JoinParts parts;
  bool builds_on_held_input = false;
  // What the region knows of one key's two inputs. It saves making a filter that would remove next to nothing.
  struct KeyHistory {
    std::optional<double> build_rows{};    // set if the build side's input has sent its run-time filters
    std::optional<double> probe_values{};  // its distinct keys, if the probe side's input has sent its filters
  };
  std::vector<KeyHistory> key_histories;
  // What the motion is planned from, in place of the children's estimates.
  std::optional<adapt::RowEstimates> planner_estimates;
};

}  // namespace merganser
