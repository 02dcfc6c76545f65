// Whether an aggregate runs on our table or on DuckDB's.
#pragma once

#include "duckdb/planner/operator/logical_aggregate.hpp"
#include "group/group_shape.h"
#include "plan/step.h"

namespace merganser {

struct OwnGrouping {
  Expressions inputs;  // the keys, and then each call's arguments
  GroupShape shape;
};

// Takes the aggregate's expressions, if it suits our table.
[[nodiscard]] std::optional<OwnGrouping> take_own_grouping(duckdb::LogicalAggregate& aggregate);

}  // namespace merganser
