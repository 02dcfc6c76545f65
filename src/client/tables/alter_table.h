// ALTER TABLE and COMMENT ON for a stored table.
#pragma once

#include "client/session.h"
#include "duckdb/parser/parsed_data/alter_info.hpp"

namespace merganser {

// Changes the session's folder transaction, but only if the whole statement succeeds.
void alter_table(const duckdb::AlterInfo& info, const TableEntry& table, Session& session);

}  // namespace merganser
