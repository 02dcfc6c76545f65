// The SELECT statements that read a user's files as one table. Options are spelled out, so that each
// segment binds the same scan without examining the files again.
#pragma once

#include <string>

#include "tables/data_folder.h"
#include "tables/file_inspector.h"

namespace merganser {

[[nodiscard]] std::string scan_query(const TableFiles& table, const FileInspector& inspector);

}  // namespace merganser
