// The error of a task behind a streaming result.
#pragma once

#include <memory>

#include "duckdb/common/error_data.hpp"
#include "duckdb/main/client_context.hpp"

namespace merganser {

// When a task fails on one of DuckDB's threads between two fetches, the next fetch reports an interrupt and discards
// the cause. The returned error holds that cause once the query has ended. A streaming query must be open on `context`.
[[nodiscard]] std::shared_ptr<const duckdb::ErrorData> keep_task_error(duckdb::ClientContext& context);

}  // namespace merganser
