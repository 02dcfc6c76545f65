// Runs a COPY whose files are named by DuckDB and written by the coordinator.
//
// Left to itself, DuckDB empties the target before it reads a row. It also replaces a file by way of a file named
// tmp_NAME, even if the user has a file of that name. So DuckDB is given a scratch folder, whose files move to the
// target once all of them are written.

#pragma once

#include "client/session.h"

namespace merganser {

// Runs nothing and returns null, unless the statement is a COPY to a local folder or regular file.
[[nodiscard]] Rows run_staged_copy(const duckdb::SQLStatement& statement, Session& session);

}  // namespace merganser
