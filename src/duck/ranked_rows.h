// Makes "the first N rows of each group" cheap without DuckDB's top_n_window_elimination, which is often wrong.
//
// The window and its filter stay. Below them, each thread drops a row once the thread has seen N rows of the same group
// that rank above it. The remaining rows still contain a right answer, and are usually so few that sorting them costs
// nothing.
#pragma once

#include <optional>

#include "duck/plan_edits.h"
#include "duckdb/execution/physical_plan_generator.hpp"

namespace merganser {

// Rows that tie are known by their sort keys, and intervals of one length may differ in those.
[[nodiscard]] bool ties_have_one_sort_key(const duckdb::BoundOrderByNode& order);

// A filter keeps only the first `ranks` rows of each of this window's partitions.
struct RankLimit {
  Operator* window;
  std::uint32_t ranks;
};

// The plan's columns may be bindings or positions.
[[nodiscard]] std::optional<RankLimit> rank_limit_of(Operator& filter);

// `function` is the window's row_number() or rank(), whose columns are positions in `input`.
[[nodiscard]] duckdb::PhysicalOperator& plan_leading_rows(const Expression& function, std::uint32_t ranks,
                                                          duckdb::PhysicalOperator& input,
                                                          duckdb::PhysicalPlanGenerator& generator);

// For a plan that the coordinator runs itself.
void thin_ranked_rows(OperatorPtr& plan);

}  // namespace merganser
