// Ties the data folder's transaction to DuckDB's, so that the two commit, roll back and fail together.
#pragma once

#include <functional>

#include "client/answer.h"

namespace merganser {

// Runs a statement that changes the folder's transaction. Outside BEGIN … COMMIT, it then commits.
[[nodiscard]] Answer run_as_write(const std::function<Answer()>& change, Session& session);

// BEGIN, COMMIT or ROLLBACK.
[[nodiscard]] Answer run_transaction_statement(const duckdb::SQLStatement& statement, Session& session);

}  // namespace merganser
