// Merganser's settings as options of a DuckDB database, so that SET, RESET and current_setting work on them.
#pragma once

#include "stage/settings.h"

namespace duckdb {
class ClientContext;
class DatabaseInstance;
}  // namespace duckdb

namespace merganser {

// Also adds the table function merganser_settings().
void register_settings(duckdb::DatabaseInstance& database);

[[nodiscard]] Settings current_settings(duckdb::ClientContext& context);

}  // namespace merganser
