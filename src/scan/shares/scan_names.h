// The names of a scan's function, table and columns.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/table_layout.h"
#include "stage/expressions.h"

namespace merganser {

[[nodiscard]] bool calls_one_of(const duckdb::LogicalGet& get, std::initializer_list<std::string_view> functions);
// Whether it calls one of these readers of files, and does not ask for a file's index, which a share would change.
[[nodiscard]] bool reads_files_with(const duckdb::LogicalGet& get, std::initializer_list<std::string_view> functions);

// The table's name in the data folder or the catalog. Otherwise it is the name of the file, or of the table function.
[[nodiscard]] std::string table_name(const duckdb::LogicalGet& scan, const TableNameLookup& table_of);
// Such as "orders.parquet" or "orders (8 files)".
[[nodiscard]] std::string files_label(const duckdb::LogicalGet& get, const std::vector<FileShare>& files,
                                      const TableNameLookup& table_of);

// The name of a scan's output column, if it is a whole column of the table.
[[nodiscard]] std::optional<std::string> scan_column_name(const duckdb::LogicalGet& get, Column column);
// If folders named key=value give a column of a scan of files its values, that key.
[[nodiscard]] std::optional<std::string> partition_key(const duckdb::LogicalGet& get, const std::string& column_name);
[[nodiscard]] bool reads_remote_files(const duckdb::LogicalGet& get);

}  // namespace merganser
