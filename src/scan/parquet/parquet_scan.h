// Ships a Parquet scan as it was bound. A segment does not bind it again: that would take the schema from whichever
// file came first in its share, and expand patterns in file names once more.
#pragma once

#include "duckdb/planner/operator/logical_get.hpp"
#include "duck/cancellation.h"
#include "exec/keys/key_filter.h"
#include "stage/step.h"
#include "scan/parquet/stored_bounds.h"

namespace merganser {

[[nodiscard]] bool can_ship_parquet(const duckdb::LogicalGet& get);

struct ParquetSurvey {
  Bytes scan;
  std::vector<FileShare> files;               // whole
  std::vector<std::uint64_t> row_group_ends;  // counted from the start of the first file
  std::vector<ColumnRanges> bounds;           // by file
};

// On the coordinator. Reads every footer.
[[nodiscard]] ParquetSurvey survey_parquet(duckdb::ClientContext& client, duckdb::LogicalGet& get);

struct ScanFilter {
  KeyFilter* filter = nullptr;
  std::uint32_t column = 0;  // of the scan's output
};

// On a segment: the scan of its share, which is not empty.
[[nodiscard]] OperatorPtr open_parquet_scan(duckdb::ClientContext& client, ByteSpan scan, std::vector<FileShare> share,
                                            const std::vector<ScanFilter>& filters, const Cancellation& cancellation);

}  // namespace merganser
