// The names by which the profile calls tables and their columns.
#pragma once

#include "protocol/table_layout.h"
#include "stage/step.h"

namespace merganser {

// Such as "orders", or "orders+items" for a tree that reads several. Only the first few are named.
[[nodiscard]] std::string tables_read_by(Operator& plan, const TableNameLookup& table_of);

// Renames the columns in the joins' conditions to `table.column`. The plan's columns must still be bindings.
void qualify_join_columns(Operator& plan, const TableNameLookup& table_of);

}  // namespace merganser
