// Runs physical operators of our own making as one DuckDB query, with DuckDB's pipelines and threads.
#pragma once

#include <atomic>
#include <functional>

#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/main/connection.hpp"

namespace merganser {

// Makes the operators, inside the query's transaction. They never meet DuckDB's binder or optimiser.
using OperatorMaker = std::function<duckdb::PhysicalOperator&(duckdb::PhysicalPlanGenerator& generator)>;

// The top operator must yield no rows. Meanwhile, `done` is set to how much of its input the query has read, from 0
// to 1.
[[nodiscard]] duckdb::ErrorData run_physical_query(duckdb::Connection& connection, const OperatorMaker& make_operators,
                                                   std::atomic<double>& done);

}  // namespace merganser
