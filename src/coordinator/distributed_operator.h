// Stands for a distributed part in the coordinator's own plan: holds the part's inputs, drives its stages, and
// yields its rows.
#pragma once

#include "coordinator/query.h"

namespace merganser {

// The part is planned on `driver`. On one of DuckDB's threads, the user's thread would spin while it waited.
[[nodiscard]] OperatorPtr make_distributed_operator(DistributedPart part, std::shared_ptr<Query> query,
                                                    WorkQueue& driver, bool writes_files);

}  // namespace merganser
