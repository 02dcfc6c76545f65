#include "duck/prefix_filters.h"

namespace merganser {
namespace {

const duckdb::Value* as_constant(const Expression& expression) {
  const auto* fixed = dynamic_cast<const duckdb::BoundConstantExpression*>(&expression);
  return fixed != nullptr && !fixed->value.IsNull() ? &fixed->value : nullptr;
}

bool is_plain_text(const Expression& expression) {
  const duckdb::LogicalType& type = expression.return_type;
  return type == duckdb::LogicalType::VARCHAR && duckdb::StringType::GetCollation(type).empty();
}

// Returns the column whose first characters the expression takes, as left(code, 3) and substring(code, 1, 3) do.
Expression* column_cut_short(Expression& expression) {
  const duckdb::BoundFunctionExpression* call = as_call(expression);
  if (call == nullptr || call->children.size() < 2 || as_column(*call->children[0]) == nullptr) {
    return nullptr;
  }
  const std::string& name = call->function.name;
  const duckdb::Value* start = as_constant(*call->children[1]);
  const duckdb::Value* length = as_constant(*call->children.back());
  const bool takes_start =
      name == "left" || ((name == "substring" || name == "substr") && start != nullptr && *start == 1);
  return takes_start && length != nullptr && *length > 0 ? call->children[0].get() : nullptr;
}

// Returns a prefix() that holds wherever the condition does, or null.
ExpressionPtr implied_prefix(duckdb::ClientContext& client, Expression& condition) {
  Expression* column = nullptr;
  const Expression* start = nullptr;
  if (const duckdb::BoundFunctionExpression* call = as_call(condition);
      call != nullptr && (call->function.name == "starts_with" || call->function.name == "^@")) {
    column = as_column(*call->children[0]);
    start = call->children[1].get();
  } else if (condition.GetExpressionType() == duckdb::ExpressionType::COMPARE_EQUAL) {
    const auto& equality = condition.Cast<duckdb::BoundComparisonExpression>();
    const bool is_turned = as_constant(*equality.left) != nullptr;
    column = column_cut_short(is_turned ? *equality.right : *equality.left);
    start = (is_turned ? equality.left : equality.right).get();
  }
  if (column == nullptr || as_constant(*start) == nullptr || !is_plain_text(*column) || !is_plain_text(*start)) {
    return nullptr;
  }
  return bind_call(client, "prefix", expression_list(column->Copy(), start->Copy()));
}

}  // namespace

void expose_prefix_filters(duckdb::ClientContext& client, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_FILTER) {
      return;
    }
    duckdb::LogicalFilter::SplitPredicates(op->expressions);
    for (std::size_t i = 0, count = op->expressions.size(); i < count; ++i) {
      ExpressionPtr prefix = implied_prefix(client, *op->expressions[i]);
      if (prefix && as_call(*op->expressions[i]) != nullptr) {
        op->expressions[i] = std::move(prefix);
      } else if (prefix) {
        op->expressions.push_back(std::move(prefix));
      }
    }
  });
}

}  // namespace merganser
