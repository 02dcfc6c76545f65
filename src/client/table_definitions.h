// Tables and views as the CREATE statements that describe them.
#pragma once

#include <string>
#include <vector>

#include "client/session.h"

namespace merganser {

// Of those with this name in any letter case, or of all if it is empty. A statement must be open on `session`.
[[nodiscard]] std::vector<std::string> definitions_of_tables(const std::string& name, Session& session);

// The table is looked up as a statement would.
[[nodiscard]] duckdb::child_list_t<duckdb::LogicalType> columns_of_table(const std::string& name, Session& session);

}  // namespace merganser
