// Plans one distributed part of a statement, from its inputs to its result or its files.
#pragma once

#include "planner/planner.h"

namespace merganser {

// Where the coordinator finds a part's rows.
struct PartResult {
  StageOutputPtr output;
  HoldScanSpec scan;
};

// `inputs` are the sealed holds of the part's inputs. An executor that runs nothing needs none.
[[nodiscard]] PartResult plan_result(PlanningContext& context, duckdb::ClientContext& client, DistributedPart part,
                                     std::vector<std::shared_ptr<Hold>> inputs);
[[nodiscard]] std::vector<WrittenFile> plan_write(PlanningContext& context, duckdb::ClientContext& client,
                                                  DistributedPart part, std::vector<std::shared_ptr<Hold>> inputs,
                                                  const WriteRequest& request);

}  // namespace merganser
