// Opening a database with the extensions that MERGANSER_EXTENSIONS names.
#pragma once

#include "duckdb/main/database.hpp"

namespace merganser {

// The variable holds paths, separated by colons. Those files are loaded even if they are unsigned, as conda-forge's
// are. SQL can load only signed extensions, as ever.
[[nodiscard]] duckdb::DuckDB open_with_trusted_extensions(duckdb::DBConfig& config);

}  // namespace merganser
