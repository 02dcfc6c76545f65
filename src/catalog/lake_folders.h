// Folders that hold a Delta or an Iceberg table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duckdb/main/client_context.hpp"

namespace merganser {

// The query for the table in a local or remote folder, or nothing if it holds neither. `files` are paths within it,
// and need only cover _delta_log and metadata. Loads the format's extension, or says how to install it.
[[nodiscard]] std::optional<std::string> lake_query(const std::string& folder, const std::vector<std::string>& files,
                                                    duckdb::ClientContext& context);
// The same for a local folder, which it lists itself.
[[nodiscard]] std::optional<std::string> lake_query(const std::string& folder, duckdb::ClientContext& context);

}  // namespace merganser
