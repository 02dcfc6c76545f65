// The SELECT statement that reads CSV files as one table.
#pragma once

#include <string>

#include "tables/data_folder.h"
#include "tables/file_inspector.h"

namespace merganser {

// Files that were saved alike share one read_csv. Columns are matched by name, and get one type that
// suits every file examined.
[[nodiscard]] std::string csv_query(const TableFiles& table, const FileInspector& inspector);

}  // namespace merganser
