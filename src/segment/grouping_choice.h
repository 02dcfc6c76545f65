// Runs an aggregate on our table or on DuckDB's, whichever suits it.

#pragma once

#include "duck/cancellation.h"
#include "exec/hold/memory.h"
#include "stage/step.h"

namespace merganser {

struct GroupingContext {
  duckdb::ClientContext& client;
  MemoryBudget& memory;
  const Cancellation& cancellation;
};

// On a segment. Takes the aggregate's expressions and its child.
[[nodiscard]] duckdb::PhysicalOperator& plan_grouping(duckdb::LogicalAggregate& aggregate,
                                                      const GroupingContext& context,
                                                      duckdb::PhysicalPlanGenerator& generator);

}  // namespace merganser
