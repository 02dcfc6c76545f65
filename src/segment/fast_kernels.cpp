#include "segment/fast_kernels.h"

#include "duckdb/planner/expression_iterator.hpp"
#include "exec/group/batch_sum.h"
#include "exec/group/checked_arithmetic.h"

namespace merganser {
namespace {

void visit(Expression& expression) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
    use_batch_arithmetic(expression.Cast<duckdb::BoundFunctionExpression>());
  } else if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_AGGREGATE) {
    use_batch_sum(expression.Cast<duckdb::BoundAggregateExpression>());
  }
  duckdb::ExpressionIterator::EnumerateChildren(expression, visit);
}

}  // namespace

void use_fast_kernels(Operator& plan) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(plan, [](ExpressionPtr* expression) { visit(**expression); });
  for (const OperatorPtr& child : plan.children) {
    use_fast_kernels(*child);
  }
}

}  // namespace merganser
