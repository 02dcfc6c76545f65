// A COPY whose files DuckDB names, and the coordinator writes.
//
// Left to itself, DuckDB empties the target before it reads a row, and replaces a file by way of one named tmp_NAME,
// whoever that belongs to. So it is given a scratch folder, whose files move to the target once all are written.

#pragma once

#include "client/session.h"

namespace merganser {

// Null, with nothing run, unless the statement is a COPY to a local folder or regular file.
[[nodiscard]] Rows run_staged_copy(const duckdb::SQLStatement& statement, Session& session);

}  // namespace merganser
