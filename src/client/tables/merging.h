// Merges a stored table's small files.
#pragma once

#include "client/session.h"

namespace merganser {

// Makes a commit of its own, after a write has committed. It never fails, since the write has succeeded, and it gives
// way to any transaction that is changing the table.
void merge_after_commit(const TableKey& key, Session& session) noexcept;
// Merges only files that the open transaction has written, so it can cause no conflict.
void merge_own_files(const TableKey& key, Session& session);
// Merges all the small files, as part of the transaction.
void vacuum_table(const TableKey& key, Session& session);

}  // namespace merganser
