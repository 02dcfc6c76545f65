// Whether one operator means the same on a segment as on the coordinator.
#pragma once

#include "stage/step.h"

namespace merganser {

// Not counting its children.
[[nodiscard]] bool can_ship(duckdb::ClientContext& client, Operator& op);

// Replaces now() and its kind with their values, so that every segment sees the same.
void fix_query_constants(duckdb::ClientContext& client, Operator& op);

}  // namespace merganser
