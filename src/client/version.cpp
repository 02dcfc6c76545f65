#include "merganser/version.h"

#include "duckdb/main/database.hpp"

namespace merganser {

std::string_view version() { return MERGANSER_VERSION; }

std::string_view duckdb_version() { return duckdb::DuckDB::LibraryVersion(); }

}  // namespace merganser
