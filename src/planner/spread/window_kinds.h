// Which window functions with no PARTITION BY can run on all segments, and how each is put together again.
#pragma once

#include "stage/expressions.h"

namespace merganser {

enum class WindowKind : std::uint8_t {
  kNeedsAllRows,
  kGrandTotal,    // sum(x) OVER ()
  kRanking,       // row_number, rank, dense_rank, percent_rank, cume_dist, ntile
  kRunningTotal,  // count, sum, min or max from the first row on
  kNeighbour      // lag, lead
};

[[nodiscard]] WindowKind kind_of_window(duckdb::ClientContext& client, const duckdb::BoundWindowExpression& function);

// The aggregate that a grand total repeats on every row.
[[nodiscard]] ExpressionPtr as_aggregate(const duckdb::BoundWindowExpression& function);
// How many rows ahead a lead() or lag() looks. It is negative for rows behind.
[[nodiscard]] std::int64_t neighbour_distance(duckdb::ClientContext& client,
                                              const duckdb::BoundWindowExpression& function);
// The argument of an ntile().
[[nodiscard]] std::int64_t tile_count(duckdb::ClientContext& client, const duckdb::BoundWindowExpression& function);

}  // namespace merganser
