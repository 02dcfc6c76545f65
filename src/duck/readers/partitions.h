// Partition columns, which a list of files gets from folders that are named column=value.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "duckdb/common/case_insensitive_map.hpp"
#include "duckdb/common/types.hpp"

namespace merganser {

using PartitionTypes = duckdb::case_insensitive_map_t<duckdb::LogicalType>;

// Returns each partition column's value, still escaped. If two folders name the same column, the one nearer to the file
// counts.
[[nodiscard]] std::map<std::string, std::string> partition_values(const std::string& path);

// Returns, for each column, the type that holds its values as they are written. A folder that stands for NULL does not
// affect the type. Throws unless all the paths have the same columns.
[[nodiscard]] PartitionTypes partition_types(const std::vector<std::string>& paths);

// Returns the path with every column=value folder disguised from DuckDB, except the folders that give `columns` their
// values. If `columns` has only b, then a=1/b=2/x.csv becomes a?1/b=2/x.csv.
[[nodiscard]] std::string with_only_partitions(std::string path, const PartitionTypes& columns);

// Returns the columns whose folder contains all the files. With `far_only`, returns only those whose folder also has a
// plain folder between it and the files: in a=1/data/b=2/x.csv, that is a but not b.
[[nodiscard]] std::vector<std::string> columns_above(const std::vector<std::string>& paths, bool far_only);

}  // namespace merganser
