// Turns a join that has its verdict into the operators that carry it out.
#pragma once

#include "planner/join/join_parts.h"
#include "planner/join/join_routing.h"

namespace merganser {

// The parts' columns are the inputs', and the sides are as the plan runs them.
struct DecidedJoin {
  JoinId id = 0;
  JoinParts parts;
  OperatorPtr op;  // without its children
  JoinInput probe{};
  JoinInput build{};
  bool build_is_empty = false;
  bool build_has_null_key = false;
  Hashing hashing{};
  adapt::JoinPlan plan{};
};

[[nodiscard]] Fragment assemble_join(Planner& planner, DecidedJoin join);

// What one side of a correlated IN must evaluate beside its keys. Its columns start at `first` in the comparison.
[[nodiscard]] Expressions grouped_mark_values(const Expression& comparison, JoinSide side, Column first);

}  // namespace merganser
