// In a correlated subquery, DuckDB repeats a join's side for each outer value only if that side depends on the value.
// It takes every CTE to depend on the value. If only the lookup side of an ASOF join is repeated, each left row finds
// one match among all outer values, instead of one match for each value. So this guard makes the left side depend on
// the outer query too.
#include "duck/guards/guard_list.h"
#include "duckdb/planner/operator/logical_dependent_join.hpp"

namespace merganser {
namespace {

bool may_be_repeated(OperatorPtr& side) {
  bool found = false;
  for_each_operator(side, [&](OperatorPtr& op) {
    found |= op->type == OperatorType::LOGICAL_CTE_REF;
    for_each_expression(*op, [&](ExpressionPtr& expression) {
      found |= as_column(*expression) != nullptr && as_column(*expression)->depth > 0;
    });
  });
  return found;
}

// Returns a column that the subquery reads from the nearest outer query, or null if the subquery reads no outer column.
ExpressionPtr outer_column(const duckdb::LogicalDependentJoin& join) {
  const duckdb::CorrelatedColumnInfo* nearest = nullptr;
  for (const duckdb::CorrelatedColumnInfo& column : join.correlated_columns) {
    if (column.depth > 0 && (nearest == nullptr || column.depth < nearest->depth)) {
      nearest = &column;
    }
  }
  if (nearest == nullptr) {
    return nullptr;
  }
  return duckdb::make_uniq<duckdb::BoundColumnRefExpression>(nearest->type, nearest->binding, nearest->depth);
}

void correlate_left_sides(Operator& op, const Expression* outer) {
  const bool is_dependent = op.type == OperatorType::LOGICAL_DEPENDENT_JOIN;
  const ExpressionPtr own = is_dependent ? outer_column(op.Cast<duckdb::LogicalDependentJoin>()) : nullptr;
  for (std::size_t i = 0; i < op.children.size(); ++i) {
    correlate_left_sides(*op.children[i], is_dependent && i == 1 ? own.get() : outer);
  }
  if (op.type != OperatorType::LOGICAL_ASOF_JOIN || outer == nullptr) {
    return;
  }
  // DuckDB repeats the preserved side of a right join even if neither side depends on the outer query.
  if (op.Cast<duckdb::LogicalJoin>().join_type != duckdb::JoinType::RIGHT && !may_be_repeated(op.children[1])) {
    return;
  }
  op.children[0] = filter_by(std::move(op.children[0]), compare(duckdb::ExpressionType::COMPARE_EQUAL,
                                                                is_null(outer->Copy()), is_null(outer->Copy())));
}

}  // namespace

void guard_correlated_asof(duckdb::Binder& /*binder*/, OperatorPtr& plan) { correlate_left_sides(*plan, nullptr); }

}  // namespace merganser
