#include "segment/fast_kernels.h"

#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/filter/conjunction_filter.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "exec/group/batch_sum.h"
#include "exec/group/checked_arithmetic.h"
#include "exec/keys/null_logic.h"
#include "exec/keys/text_search.h"

namespace merganser {
namespace {

void visit(ExpressionPtr& expression) {
  if (expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
    use_batch_arithmetic(expression->Cast<duckdb::BoundFunctionExpression>());
    use_text_search(expression->Cast<duckdb::BoundFunctionExpression>());
  } else if (expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_AGGREGATE) {
    use_batch_sum(expression->Cast<duckdb::BoundAggregateExpression>());
  } else {
    use_batch_coalesce(expression);
  }
  duckdb::ExpressionIterator::EnumerateChildren(*expression, visit);
}

void visit_filter(duckdb::TableFilter& filter) {
  if (filter.filter_type == duckdb::TableFilterType::EXPRESSION_FILTER) {
    visit(filter.Cast<duckdb::ExpressionFilter>().expr);
  } else if (filter.filter_type == duckdb::TableFilterType::CONJUNCTION_AND) {
    for (const auto& term : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) {
      visit_filter(*term);
    }
  }
}

}  // namespace

void use_fast_kernels(Operator& plan) {
  if (plan.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
    for (const auto& [column, filter] : plan.Cast<duckdb::LogicalGet>().table_filters.filters) {
      visit_filter(*filter);
    }
  }
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(plan, [](ExpressionPtr* expression) { visit(*expression); });
  if (plan.type == duckdb::LogicalOperatorType::LOGICAL_FILTER) {
    std::ranges::for_each(plan.expressions, use_batch_truth);
  }
  for (const OperatorPtr& child : plan.children) {
    use_fast_kernels(*child);
  }
}

}  // namespace merganser
