// Opens the DuckDB of the coordinator or of a segment.

#pragma once

#include "duck/readers/file_guard.h"
#include "duck/readers/local_files.h"
#include "duckdb/main/database.hpp"

namespace merganser {

// The database has our corrections to DuckDB's optimizer and file readers.
//
// It also has the extensions whose paths MERGANSER_EXTENSIONS lists, separated by colons. Those files are loaded even
// if they are unsigned, as conda-forge's are. SQL can load only signed extensions.
[[nodiscard]] duckdb::DuckDB open_duckdb(duckdb::DBConfig& config, WriteCheck check = nullptr,
                                         const FileGuard* guard = nullptr);

}  // namespace merganser
