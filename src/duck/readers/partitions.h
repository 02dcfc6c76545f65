// The columns that folders named column=value add to a list of files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "duckdb/common/case_insensitive_map.hpp"
#include "duckdb/common/types.hpp"

namespace merganser {

using PartitionTypes = duckdb::case_insensitive_map_t<duckdb::LogicalType>;

// By column, and still escaped. Of two folders for one column, the one nearer to the file counts.
[[nodiscard]] std::map<std::string, std::string> partition_values(const std::string& path);

// For each column, the type that holds its values as they are written. A folder for NULL has no say.
// Throws unless all paths have the same columns.
[[nodiscard]] PartitionTypes partition_types(const std::vector<std::string>& paths);

// The path with every folder disguised from DuckDB that does not give one of `columns` its value.
[[nodiscard]] std::string with_only_partitions(std::string path, const PartitionTypes& columns);

// The columns whose folder holds all the files. With `far_only`, those that also have a plain folder below them.
[[nodiscard]] std::vector<std::string> columns_above(const std::vector<std::string>& paths, bool far_only);

}  // namespace merganser
