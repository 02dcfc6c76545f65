// Rewrites an ASOF join that has a further condition as an ordinary join, followed by a choice of each left row's best
// match.
//
// DuckDB's optimizer removes the columns that only the further condition reads. DuckDB's ASOF operator then compares
// every pair of rows, and ignores the condition altogether if the join also has a null-safe key.
#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

using duckdb::ExpressionType;

duckdb::unique_ptr<duckdb::BoundOrderModifier> nearest_first(const duckdb::LogicalComparisonJoin& asof) {
  auto order = duckdb::make_uniq<duckdb::BoundOrderModifier>();
  for (const duckdb::JoinCondition& condition : asof.conditions) {
    const ExpressionType type = condition.comparison;
    if (type == ExpressionType::COMPARE_EQUAL || type == ExpressionType::COMPARE_NOT_DISTINCT_FROM) {
      continue;
    }
    const bool looks_back =
        type == ExpressionType::COMPARE_GREATERTHAN || type == ExpressionType::COMPARE_GREATERTHANOREQUALTO;
    order->orders.emplace_back(looks_back ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
                               duckdb::OrderByNullType::NULLS_LAST, condition.right->Copy());
  }
  return order;
}

void replace_asof(duckdb::Binder& binder, OperatorPtr& op, OperatorPtr& plan) {
  auto& asof = op->Cast<duckdb::LogicalComparisonJoin>();
  // Unlike row_number(), a UUID tells rows apart without gathering them on one segment.
  add_projection(binder, asof.children[0], plan);
  asof.children[0]->expressions.push_back(bind_call(binder.context, "uuid", {}));
  auto best = duckdb::make_uniq<duckdb::LogicalDistinct>(
      expression_list(std::move(columns_of(*asof.children[0]).back())), duckdb::DistinctType::DISTINCT_ON);
  best->order_by = nearest_first(asof);
  best->children.push_back(duckdb::LogicalComparisonJoin::CreateJoin(
      asof.join_type, duckdb::JoinRefType::REGULAR, std::move(asof.children[0]), std::move(asof.children[1]),
      std::move(asof.conditions), expression_list(std::move(asof.predicate))));
  op = std::move(best);
  // DuckDB reorders joins through a DISTINCT, and loses the DISTINCT, unless a projection lies under it.
  add_projection(binder, op->children[0], plan);
}

}  // namespace

void guard_asof_conditions(duckdb::Binder& binder, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_ASOF_JOIN) {
      return;
    }
    const ExpressionPtr& condition = op->Cast<duckdb::LogicalComparisonJoin>().predicate;
    if (condition && condition->HasSubquery()) {
      throw duckdb::NotImplementedException("A condition of an ASOF join that reads both sides cannot have a subquery");
    }
    if (condition) {
      replace_asof(binder, op, plan);
    }
  });
}

}  // namespace merganser
