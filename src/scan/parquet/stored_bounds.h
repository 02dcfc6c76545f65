// The range of a scan's integer and date columns, from the footers of the files that it will read.
#pragma once

#include "duckdb/planner/operator/logical_get.hpp"
#include "stage/step.h"

namespace duckdb {
class ParquetReader;
}

namespace merganser {

// By output column of the scan. Absent where the file's footer does not bound the values that the scan yields.
// A file with no values gives a range whose `min` is above its `max`.
using ColumnRanges = std::vector<std::optional<WordRange>>;

// Of one column, by its name in the file.
[[nodiscard]] std::optional<WordRange> stored_bounds(duckdb::ParquetReader& file, const std::string& name,
                                                     const LogicalType& type);
[[nodiscard]] ColumnRanges stored_bounds(const duckdb::LogicalGet& get, duckdb::ParquetReader& file);
[[nodiscard]] std::optional<WordRange> bounds_of_all(std::span<const ColumnRanges> files, std::size_t column);

}  // namespace merganser
