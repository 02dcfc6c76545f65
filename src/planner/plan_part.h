// Runs one distributed part of a statement, from its inputs to its result or its files.
#pragma once

#include "planner/stages.h"
#include "planner/splitter.h"

namespace merganser {

struct PartResult {
  StageOutputPtr held;  // null if the rows went to files
  HoldScanSpec scan;
};

// `inputs` are the sealed holds of the part's inputs, or none under plain EXPLAIN.
[[nodiscard]] PartResult drive_part(StageRunner& runner, duckdb::ClientContext& client, DistributedPart part,
                                    std::vector<std::shared_ptr<Hold>> inputs, bool writes_files);

}  // namespace merganser
