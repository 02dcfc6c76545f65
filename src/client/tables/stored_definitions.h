// The statements that create, change or drop a schema, view or macro that lasts in the data folder.
#pragma once

#include "client/answer.h"

namespace merganser {

// Returns nothing unless the statement is one of those. `is_persistent` says that it was CREATE PERSISTENT.
[[nodiscard]] std::optional<Answer> change_definition(const duckdb::SQLStatement& statement, bool is_persistent,
                                                      Session& session);

}  // namespace merganser
