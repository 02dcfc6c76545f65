// The names by which the profile calls tables and their columns.
#pragma once

#include "stage/step.h"
#include "protocol/table_layout.h"

namespace merganser {

// The table's name in the data folder or the catalog. Otherwise the name of the file, or of the table function.
[[nodiscard]] std::string table_name(const duckdb::LogicalGet& scan, const TableNameLookup& table_of);

// Such as "orders", or "orders+items" for a tree that reads several. Only the first few are named.
[[nodiscard]] std::string tables_read_by(Operator& plan, const TableNameLookup& table_of);

// Renames the columns in the joins' conditions to `table.column`. The plan's columns must still be bindings.
void qualify_join_columns(Operator& plan, const TableNameLookup& table_of);

}  // namespace merganser
