// INSERT, COPY FROM, UPDATE, DELETE and MERGE on a stored table. docs/correctness.md describes the method.
#pragma once

#include "client/answer.h"
#include "client/writes/writing.h"

namespace merganser {

// Changes the session's folder transaction, but only if the whole statement succeeds.
[[nodiscard]] Answer change_rows(const duckdb::SQLStatement& statement, const TableEntry& table, WriteMode mode,
                                 Session& session);

}  // namespace merganser
