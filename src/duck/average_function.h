// avg() from a sum and a count, rounded exactly as DuckDB's own is.
#pragma once

#include "duck/plan_edits.h"
#include "duckdb/main/extension/extension_loader.hpp"

namespace merganser {

void register_average_function(duckdb::ExtensionLoader& catalog);

// `type` is that of the averaged values: DOUBLE, or an integer or decimal of at most 64 bits. `sum` has the type of
// their sum(), and `count` is a BIGINT.
[[nodiscard]] ExpressionPtr average_of(duckdb::ClientContext& client, const duckdb::LogicalType& type,
                                       ExpressionPtr sum, ExpressionPtr count);

}  // namespace merganser
