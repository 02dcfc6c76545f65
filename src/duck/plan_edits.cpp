#include "duck/plan_edits.h"

#include <algorithm>

#include "duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp"
#include "duckdb/function/function_binder.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace merganser {

bool any_operator(const Operator& root, const std::function<bool(const Operator&)>& test) {
  return test(root) ||
         std::ranges::any_of(root.children, [&](const OperatorPtr& child) { return any_operator(*child, test); });
}

void for_each_operator(OperatorPtr& root, const std::function<void(OperatorPtr&)>& visit) {
  for (OperatorPtr& child : root->children) {
    for_each_operator(child, visit);
  }
  visit(root);
}

void for_each_expression(Operator& op, const std::function<void(ExpressionPtr&)>& visit) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(op, [&](ExpressionPtr* root) { for_each_part(*root, visit); });
}

void for_each_part(ExpressionPtr& expression, const std::function<void(ExpressionPtr&)>& visit) {
  duckdb::ExpressionIterator::EnumerateChildren(*expression, [&](ExpressionPtr& part) { for_each_part(part, visit); });
  visit(expression);
}

bool has_volatile_expression(Operator& op) {
  bool found = false;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(op,
                                                       [&](ExpressionPtr* root) { found |= (*root)->IsVolatile(); });
  return found;
}

duckdb::BoundColumnRefExpression* as_column(Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) {
    return nullptr;
  }
  return &expression.Cast<duckdb::BoundColumnRefExpression>();
}

duckdb::BoundFunctionExpression* as_call(Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) {
    return nullptr;
  }
  return &expression.Cast<duckdb::BoundFunctionExpression>();
}

duckdb::vector<duckdb::LogicalType> types_of(const Expressions& expressions) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const ExpressionPtr& expression : expressions) {
    types.push_back(expression->return_type);
  }
  return types;
}

Expressions columns_of(Operator& op) {
  op.ResolveOperatorTypes();
  Expressions columns;
  for (const duckdb::ColumnBinding& binding : op.GetColumnBindings()) {
    columns.push_back(duckdb::make_uniq<duckdb::BoundColumnRefExpression>(op.types[columns.size()], binding));
  }
  return columns;
}

OperatorPtr project(OperatorPtr child, duckdb::idx_t table, Expressions columns) {
  OperatorPtr projection = duckdb::make_uniq<duckdb::LogicalProjection>(table, std::move(columns));
  if (child->has_estimated_cardinality) {
    projection->SetEstimatedCardinality(child->estimated_cardinality);
  }
  projection->children.push_back(std::move(child));
  return projection;
}

OperatorPtr filter_by(OperatorPtr child, ExpressionPtr condition) {
  OperatorPtr filter = duckdb::make_uniq<duckdb::LogicalFilter>(std::move(condition));
  filter->children.push_back(std::move(child));
  return filter;
}

void rebind_columns(OperatorPtr& root, const duckdb::vector<duckdb::ColumnBinding>& from,
                    const duckdb::vector<duckdb::ColumnBinding>& to) {
  duckdb::column_binding_map_t<duckdb::ColumnBinding> replacements;
  for (std::size_t i = 0; i < from.size(); ++i) {
    replacements[from[i]] = to[i];
  }
  for_each_operator(root, [&](OperatorPtr& op) {
    for_each_expression(*op, [&](ExpressionPtr& expression) {
      duckdb::BoundColumnRefExpression* column = as_column(*expression);
      if (column != nullptr && replacements.contains(column->binding)) {
        column->binding = replacements[column->binding];
      }
    });
  });
}

void add_projection(duckdb::Binder& binder, OperatorPtr& rows, OperatorPtr& plan) {
  const duckdb::idx_t table = binder.GenerateTableIndex();
  Expressions columns = columns_of(*rows);
  OperatorPtr input = std::exchange(rows, duckdb::make_uniq<duckdb::LogicalDummyScan>(table));
  rebind_columns(plan, input->GetColumnBindings(), Operator::GenerateColumnBindings(table, columns.size()));
  rows = project(std::move(input), table, std::move(columns));
}

ExpressionPtr constant(duckdb::Value value) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value));
}

ExpressionPtr is_null(ExpressionPtr value) {
  auto test = duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_IS_NULL,
                                                                 duckdb::LogicalType::BOOLEAN);
  test->children.push_back(std::move(value));
  return test;
}

ExpressionPtr is_not_null(ExpressionPtr value) {
  ExpressionPtr test = is_null(std::move(value));
  test->SetExpressionTypeUnsafe(duckdb::ExpressionType::OPERATOR_IS_NOT_NULL);
  return test;
}

ExpressionPtr compare(duckdb::ExpressionType comparison, ExpressionPtr left, ExpressionPtr right) {
  return duckdb::make_uniq<duckdb::BoundComparisonExpression>(comparison, std::move(left), std::move(right));
}

ExpressionPtr case_when(ExpressionPtr test, ExpressionPtr then, ExpressionPtr otherwise) {
  return duckdb::make_uniq<duckdb::BoundCaseExpression>(std::move(test), std::move(then), std::move(otherwise));
}

ExpressionPtr failure(duckdb::ClientContext& client, const char* message, const duckdb::LogicalType& type) {
  return duckdb::BoundCastExpression::AddCastToType(
      client, bind_call(client, "error", expression_list(constant(message))), type);
}

ExpressionPtr sort_key_of(duckdb::ClientContext& client, ExpressionPtr value, const char* order) {
  return bind_call(client, "create_sort_key", expression_list(std::move(value), constant(order)));
}

ExpressionPtr bind_call(duckdb::ClientContext& client, const std::string& name, Expressions arguments) {
  auto& function = duckdb::Catalog::GetSystemCatalog(client).GetEntry<duckdb::ScalarFunctionCatalogEntry>(
      client, DEFAULT_SCHEMA, name);
  duckdb::ErrorData error;
  ExpressionPtr call = duckdb::FunctionBinder(client).BindScalarFunction(function, std::move(arguments), error);
  if (!call) {
    error.Throw();
  }
  return call;
}

}  // namespace merganser
