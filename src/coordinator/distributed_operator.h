// Stands for a distributed part in the coordinator's own plan: holds the part's inputs, drives its stages, and
// yields its rows.
#pragma once

#include "planner/stages.h"
#include "planner/splitter.h"

namespace merganser {

// Stages are driven on `driver`. On one of DuckDB's threads, the user's thread would spin while it waited.
// Under plain EXPLAIN the stages are listed at once, and the operator must not run.
[[nodiscard]] OperatorPtr make_distributed_operator(duckdb::ClientContext& client, DistributedPart part,
                                                    std::shared_ptr<StageRunner> runner, Dispatcher& dispatcher,
                                                    WorkQueue& driver, bool writes_files);

}  // namespace merganser
