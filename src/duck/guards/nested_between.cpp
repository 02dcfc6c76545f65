// DuckDB's optimizer merges a lower and an upper bound into BETWEEN, which it cannot evaluate for lists or structs.
#include "duck/guards/guard_list.h"
#include "duckdb/planner/filter/conjunction_filter.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"

namespace merganser {
namespace {

void split_between(ExpressionPtr& test) {
  if (test->GetExpressionClass() != duckdb::ExpressionClass::BOUND_BETWEEN) {
    return;
  }
  auto& between = test->Cast<duckdb::BoundBetweenExpression>();
  if (!between.input->return_type.IsNested() || between.input->IsVolatile()) {
    return;
  }
  ExpressionPtr above = compare(between.LowerComparisonType(), between.input->Copy(), std::move(between.lower));
  ExpressionPtr below = compare(between.UpperComparisonType(), std::move(between.input), std::move(between.upper));
  test = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_AND,
                                                               std::move(above), std::move(below));
}

void split_in_scan_filter(duckdb::TableFilter& filter) {
  if (auto* expression = dynamic_cast<duckdb::ExpressionFilter*>(&filter)) {
    for_each_part(expression->expr, split_between);
  } else if (auto* conjunction = dynamic_cast<duckdb::ConjunctionFilter*>(&filter)) {
    for (const auto& term : conjunction->child_filters) {
      split_in_scan_filter(*term);
    }
  }
}

}  // namespace

void split_nested_between(OperatorPtr& plan) {
  for_each_operator(plan, [](OperatorPtr& op) {
    for_each_expression(*op, split_between);
    if (op->type != OperatorType::LOGICAL_GET) {
      return;
    }
    for (const auto& [column, filter] : op->Cast<duckdb::LogicalGet>().table_filters.filters) {
      split_in_scan_filter(*filter);
    }
  });
}

}  // namespace merganser
