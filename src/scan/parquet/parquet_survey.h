// Reads the footers of a Parquet scan's files, on the coordinator.
#pragma once

#include "scan/parquet/stored_bounds.h"
#include "stage/step.h"

namespace merganser {

struct ParquetSurvey {
  Bytes scan;                                 // the scan as it was bound, less its files
  std::vector<FileShare> files;               // each one whole
  std::vector<std::uint64_t> row_group_ends;  // counted from the start of the first file
  std::vector<ColumnRanges> bounds;           // by file
};

// Calls `open` for each of a table's files, on many threads if `any_path` is remote.
void open_each(duckdb::ClientContext& client, std::size_t files, const std::string& any_path,
               const std::function<void(std::size_t)>& open);

[[nodiscard]] ParquetSurvey survey_parquet(duckdb::ClientContext& client, duckdb::LogicalGet& get);

}  // namespace merganser
