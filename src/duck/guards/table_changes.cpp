// Guards the statements that change a table in memory or in an attached database.
#include "duck/guards/guard_list.h"
#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"

namespace merganser {
namespace {

// DuckDB's DELETE ... RETURNING deletes a row that its own transaction has inserted, but does not return that row. This
// guard makes the statement fail instead.
void refuse_uncommitted_rows(duckdb::ClientContext& client, duckdb::LogicalDelete& deletion) {
  if (!deletion.return_chunk || !deletion.table.IsDuckTable()) {
    return;
  }
  ExpressionPtr is_uncommitted =
      compare(duckdb::ExpressionType::COMPARE_GREATERTHANOREQUALTO, deletion.expressions[0]->Copy(),
              constant(duckdb::Value::BIGINT(duckdb::MAX_ROW_ID)));
  ExpressionPtr refusal =
      failure(client, "DELETE cannot return a row that its own transaction inserted. SELECT the rows first.",
              duckdb::LogicalType::BOOLEAN);
  deletion.children[0] =
      filter_by(std::move(deletion.children[0]),
                case_when(std::move(is_uncommitted), std::move(refusal), constant(duckdb::Value::BOOLEAN(true))));
}

// Where a condition of MERGE names a whole row, the projection that computes the row refers to its own columns.
void expand_own_columns(duckdb::LogicalProjection& projection) {
  for_each_expression(projection, [&](ExpressionPtr& part) {
    const auto* column = as_column(*part);
    if (column != nullptr && column->binding.table_index == projection.table_index) {
      part = projection.expressions[column->binding.column_index]->Copy();
    }
  });
}

}  // namespace

void guard_table_changes(duckdb::Binder& binder, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type == OperatorType::LOGICAL_DELETE) {
      refuse_uncommitted_rows(binder.context, op->Cast<duckdb::LogicalDelete>());
    } else if (op->type == OperatorType::LOGICAL_MERGE_INTO &&
               op->children[0]->type == OperatorType::LOGICAL_PROJECTION) {
      expand_own_columns(op->children[0]->Cast<duckdb::LogicalProjection>());
    }
  });
}

}  // namespace merganser
