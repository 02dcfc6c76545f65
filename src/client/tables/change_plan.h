// Turns DuckDB's plan for a write to the stand-in into a query for the rows that the write changes.
#pragma once

#include "client/writes/writing.h"

namespace merganser {

enum class RowAction : std::int8_t { kInsert, kUpdate, kDelete };

// The query yields each new row in the types of the table's files, and fails if it breaks NOT NULL or a CHECK.
// `with_actions` adds two columns: the RowAction, and the id of the row that is replaced or deleted. `target` gives the
// table's rows and their ids.
void plan_changed_rows(duckdb::Binder& binder, duckdb::BoundStatement& statement, const std::function<Select()>& target,
                       bool with_actions);

// Leaves only the RETURNING clause, which then reads `rows`: the table's columns, and the name of MERGE's action.
void plan_returned_rows(duckdb::Binder& binder, duckdb::BoundStatement& statement, duckdb::SelectStatement& rows);

}  // namespace merganser
