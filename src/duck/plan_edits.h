// Walking and changing DuckDB's plans while their columns are still bindings, and not yet positions.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/column_binding_map.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/operator/list.hpp"

namespace merganser {

using Operator = duckdb::LogicalOperator;
using OperatorPtr = duckdb::unique_ptr<duckdb::LogicalOperator>;
using OperatorType = duckdb::LogicalOperatorType;
using duckdb::Expression;
using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;
using Expressions = duckdb::vector<ExpressionPtr>;

[[nodiscard]] bool any_operator(const Operator& root, const std::function<bool(const Operator&)>& test);
// Children come before their parents. `visit` may replace the operator.
void for_each_operator(OperatorPtr& root, const std::function<void(OperatorPtr&)>& visit);
// Every expression of one operator, operands first. `visit` may replace the expression.
void for_each_expression(Operator& op, const std::function<void(ExpressionPtr&)>& visit);
void for_each_part(ExpressionPtr& expression, const std::function<void(ExpressionPtr&)>& visit);
[[nodiscard]] bool has_volatile_expression(Operator& op);

// Null if the expression is of another class.
[[nodiscard]] duckdb::BoundColumnRefExpression* as_column(Expression& expression);
[[nodiscard]] duckdb::BoundFunctionExpression* as_call(Expression& expression);

[[nodiscard]] duckdb::vector<duckdb::LogicalType> types_of(const Expressions& expressions);
// A reference to each of the operator's columns.
[[nodiscard]] Expressions columns_of(Operator& op);
[[nodiscard]] OperatorPtr project(OperatorPtr child, duckdb::idx_t table, Expressions columns);
[[nodiscard]] OperatorPtr filter_by(OperatorPtr child, ExpressionPtr condition);
// Makes every reference in the tree to a column of `from` refer to the column of `to` in the same place.
void rebind_columns(OperatorPtr& root, const duckdb::vector<duckdb::ColumnBinding>& from,
                    const duckdb::vector<duckdb::ColumnBinding>& to);
// Puts a projection of all its columns above `rows`, and makes the rest of the plan read that.
void add_projection(duckdb::Binder& binder, OperatorPtr& rows, OperatorPtr& plan);

[[nodiscard]] ExpressionPtr constant(duckdb::Value value);
[[nodiscard]] ExpressionPtr is_null(ExpressionPtr value);
[[nodiscard]] ExpressionPtr is_not_null(ExpressionPtr value);
[[nodiscard]] ExpressionPtr compare(duckdb::ExpressionType comparison, ExpressionPtr left, ExpressionPtr right);
[[nodiscard]] ExpressionPtr case_when(ExpressionPtr test, ExpressionPtr then, ExpressionPtr otherwise);
// An expression of that type, which throws if it is evaluated.
[[nodiscard]] ExpressionPtr failure(duckdb::ClientContext& client, const char* message,
                                    const duckdb::LogicalType& type);
// Bytes that are in the order of the values, and are never NULL.
[[nodiscard]] ExpressionPtr sort_key_of(duckdb::ClientContext& client, ExpressionPtr value,
                                        const char* order = "ASC NULLS LAST");

// Binds one of DuckDB's own functions, whatever the user has defined under its name.
[[nodiscard]] ExpressionPtr bind_call(duckdb::ClientContext& client, const std::string& name, Expressions arguments);

template <class... Argument>
[[nodiscard]] Expressions expression_list(Argument... arguments) {
  Expressions list;
  (list.push_back(std::move(arguments)), ...);
  return list;
}

}  // namespace merganser
