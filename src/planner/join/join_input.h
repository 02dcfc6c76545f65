// One side of a join, on its way from its operator to the join: narrowed to what is used, with its keys evaluated.
#pragma once

#include "adapt/join_plan.h"
#include "planner/planner.h"

namespace merganser {

struct JoinInput {
  Fragment rows;  // until it is held
  StageOutputPtr held;
  std::size_t original_columns = 0;
  std::vector<Column> column_of;  // by original column, where it is used
  std::vector<KeySpec> keys;
  std::vector<Column> extras;
  std::vector<std::optional<Column>> key_sources;  // another column that each key only widens

  [[nodiscard]] const Types& types() const { return held ? held->types : rows.types(); }
  [[nodiscard]] const Placement& placement() const { return held ? held->placement : rows.placement; }
  // The order in which its placement hashes the join's keys, if it does.
  [[nodiscard]] std::optional<std::vector<std::uint32_t>> hashed_keys() const;
};

struct InputRequest {
  std::vector<bool> used;  // by original column
  Expressions keys;
  std::vector<bool> null_safe;
  Expressions extras;  // further values to evaluate
  std::vector<PushedFilter> filters;
  std::vector<Column> together_by;  // set if the join is likely to redistribute this side
};

[[nodiscard]] JoinInput plan_input(Planner& planner, OperatorPtr child, InputRequest request);

}  // namespace merganser
