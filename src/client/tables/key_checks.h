// Enforces a stored table's constraints on rows that have been written, but not yet made part of the transaction.
#pragma once

#include "client/writes/writing.h"

namespace merganser {

// Throws DuckDB's error if two rows of `table` have the same key. With `new_rows`, which has the names and types of the
// files, only their keys are looked for.
void check_unique_key(const TableEntry& table, const UniqueKey& key, Select new_rows, Session& session);

void check_not_null(const TableEntry& table, const StoredColumn& column, Session& session);

}  // namespace merganser
