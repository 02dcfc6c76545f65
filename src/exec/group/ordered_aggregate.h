// Aggregates with an ORDER BY, such as list(item ORDER BY added), for our table of groups.
//
// A group's state is only a chain of its rows, which lie in the table's arena. At the end, each chain is sorted and fed
// to DuckDB's own aggregate. DuckDB's way takes hundreds of bytes for each group.
#pragma once

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"

namespace merganser {

// Returns false, and leaves the call alone, if the call has no ORDER BY or has a nested argument. Otherwise the call's
// sort keys become further arguments.
bool use_row_chains(duckdb::BoundAggregateExpression& call);

}  // namespace merganser
