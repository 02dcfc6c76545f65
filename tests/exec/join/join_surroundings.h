// All that a join needs around it when there is no segment.
#pragma once

#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "exec/join/table_builder.h"

namespace merganser {

struct JoinSurroundings {
  duckdb::DuckDB database{nullptr};
  duckdb::Connection connection{database};
  SegmentMemory segment_memory{*database.instance};
  MemoryBudget memory{segment_memory};
  Cancellation cancellation;
  JoinRecord record;
  JoinContext context{.client = *connection.context, .memory = memory, .cancellation = cancellation, .record = record};
};

}  // namespace merganser
