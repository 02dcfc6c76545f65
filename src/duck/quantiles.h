// What DuckDB's quantile aggregates compute, for a caller that finds the values at the right ranks itself.
#pragma once

#include <functional>
#include <vector>

#include "duck/plan_edits.h"

namespace merganser {

// Whether the call is a median or an exact quantile, in ascending order, of numbers, dates or timestamps.
[[nodiscard]] bool is_exact_quantile(const duckdb::BoundAggregateExpression& call);
// Such as 0.5 for a median.
[[nodiscard]] std::vector<double> fractions_of(const duckdb::BoundAggregateExpression& call);
// Returns the call's result for `count` values. `value_at(0)` must give the least of them, and so on.
[[nodiscard]] duckdb::Value quantile_from_ranks(const duckdb::BoundAggregateExpression& call, duckdb::idx_t count,
                                                const std::function<duckdb::Value(duckdb::idx_t)>& value_at);

// approx_quantile keeps a t-digest on the heap. These let the digest leave one call and enter another as a BLOB.
[[nodiscard]] bool keeps_digest(const duckdb::BoundAggregateExpression& call);
void emit_digest(duckdb::BoundAggregateExpression& call);
void take_digests(duckdb::BoundAggregateExpression& call, duckdb::idx_t digest_column);

}  // namespace merganser
