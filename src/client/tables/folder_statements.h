// Sends each statement that changes the data folder to whoever carries it out.
#pragma once

#include "client/answer.h"
#include "client/sql/dialect.h"
#include "client/writes/writing.h"

namespace merganser {

// Returns nothing if the statement leaves the data folder alone. Throws an SqlError if it would change the folder in a
// way that is not supported.
[[nodiscard]] std::optional<Answer> change_folder(const duckdb::SQLStatement& statement, const PlainSql& sql,
                                                  WriteMode mode, Session& session);

}  // namespace merganser
