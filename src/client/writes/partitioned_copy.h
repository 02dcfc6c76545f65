// COPY … PARTITION_BY to a local folder, written by all segments. One segment writes all the rows of a partition, so
// the files have the names that DuckDB alone would give them.
#pragma once

#include <optional>

#include "client/answer.h"
#include "client/writes/writing.h"

namespace merganser {

// Returns nothing for any other statement, and for one that is left to the coordinator.
[[nodiscard]] std::optional<Answer> copy_to_partitions(const duckdb::SQLStatement& statement, WriteMode mode,
                                                       Session& session);

}  // namespace merganser
