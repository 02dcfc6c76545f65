// Aggregates in two phases. The partial phase emits DuckDB's raw state as a BLOB, and the final phase feeds it to
// DuckDB's own combine and finalize, so results and overflow errors are DuckDB's.
#pragma once

#include "duckdb/planner/operator/logical_aggregate.hpp"
#include "stage/fragment.h"

namespace merganser {

// Whether the state holds no pointer, and so can be copied as bytes. Also true of either phase of such a call.
[[nodiscard]] bool has_plain_state(const duckdb::BoundAggregateExpression& call);
// Whether every call of the aggregate has a plain state.
[[nodiscard]] bool has_plain_states(const duckdb::LogicalAggregate& aggregate);
// Whether the final phase can be the same call on the partial results, as the least of the least values is the least.
[[nodiscard]] bool applies_twice(const duckdb::BoundAggregateExpression& call);
// Whether every aggregate has a state that can travel. DISTINCT ones must first have their rows hashed by the argument.
[[nodiscard]] bool has_two_phases(const duckdb::LogicalAggregate& aggregate);

// Whether it has grouping sets other than the one set of all its groups, or calls GROUPING().
[[nodiscard]] bool has_several_sets(const duckdb::LogicalAggregate& aggregate);
// What GROUPING() of these groups is in that set.
[[nodiscard]] duckdb::Value grouping_value(const duckdb::GroupingSet& set, std::span<const idx_t> groups);
// The statistics of a group whose values lie between these two, or are NULL.
[[nodiscard]] duckdb::unique_ptr<duckdb::BaseStatistics> statistics_within(const duckdb::Value& min,
                                                                           const duckdb::Value& max);

struct TwoPhases {
  OperatorPtr partial;  // childless aggregates, each under its step
  OperatorPtr final;
  std::vector<Column> keys;  // of the partial phase's output, by which the final phase groups
  Expressions outputs;       // the original columns, from the final phase's
};

[[nodiscard]] TwoPhases split_phases(const duckdb::LogicalAggregate& aggregate);
// For grouping sets on one segment: the partial phase groups by all keys, and the final one forms the sets from that.
// It gives the original columns, so `keys` and `outputs` stay empty.
[[nodiscard]] TwoPhases split_before_sets(const duckdb::LogicalAggregate& aggregate);
// Wraps a childless aggregate in the step that carries its groups' bounds.
[[nodiscard]] OperatorPtr whole_phase(OperatorPtr aggregate);
// Puts one of the above on a fragment.
void add_aggregate(Fragment& fragment, OperatorPtr phase, const ColumnSources& sources);

// On a segment: makes the step's child the phase that it names.
void apply_phase(LogicalStep& step, const AggregateStep& phase);

}  // namespace merganser
