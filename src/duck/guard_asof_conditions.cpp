// An ASOF join with a further condition becomes an ordinary join, and then a choice of each left row's best match.
//
// DuckDB's optimizer removes the columns that only that condition reads. Its operator compares every pair of rows, and
// beside a null-safe key it ignores the condition altogether.
#include "duck/guard_list.h"

namespace merganser {
namespace {

using duckdb::ExpressionType;

// Gives each row a column that no other row has, on any segment. Unlike a projection, UNNEST leaves the bindings of
// the other columns as they are, and unlike row_number() it needs no rows gathered.
ExpressionPtr add_identity(duckdb::Binder& binder, OperatorPtr& rows) {
  auto identity = duckdb::make_uniq<duckdb::BoundUnnestExpression>(duckdb::LogicalType::UUID);
  identity->child = bind_call(binder.context, "list_value", expression_list(bind_call(binder.context, "uuid", {})));
  const duckdb::idx_t table = binder.GenerateTableIndex();
  OperatorPtr unnest = duckdb::make_uniq<duckdb::LogicalUnnest>(table);
  unnest->expressions.push_back(std::move(identity));
  unnest->children.push_back(std::move(rows));
  rows = std::move(unnest);
  return duckdb::make_uniq<duckdb::BoundColumnRefExpression>(duckdb::LogicalType::UUID,
                                                             duckdb::ColumnBinding(table, 0));
}

duckdb::unique_ptr<duckdb::BoundOrderModifier> nearest_first(const duckdb::LogicalComparisonJoin& asof) {
  auto order = duckdb::make_uniq<duckdb::BoundOrderModifier>();
  for (const duckdb::JoinCondition& condition : asof.conditions) {
    const ExpressionType type = condition.comparison;
    if (type == ExpressionType::COMPARE_EQUAL || type == ExpressionType::COMPARE_NOT_DISTINCT_FROM) continue;
    const bool looks_back =
        type == ExpressionType::COMPARE_GREATERTHAN || type == ExpressionType::COMPARE_GREATERTHANOREQUALTO;
    order->orders.emplace_back(looks_back ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
                               duckdb::OrderByNullType::NULLS_LAST, condition.right->Copy());
  }
  return order;
}

}  // namespace

void guard_asof_conditions(duckdb::Binder& binder, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_ASOF_JOIN) return;
    auto& asof = op->Cast<duckdb::LogicalComparisonJoin>();
    if (!asof.predicate) return;
    if (asof.predicate->HasSubquery()) {
      throw duckdb::NotImplementedException("A condition of an ASOF join that reads both sides cannot have a subquery");
    }
    auto best = duckdb::make_uniq<duckdb::LogicalDistinct>(expression_list(add_identity(binder, asof.children[0])),
                                                           duckdb::DistinctType::DISTINCT_ON);
    best->order_by = nearest_first(asof);
    best->children.push_back(duckdb::LogicalComparisonJoin::CreateJoin(
        asof.join_type, duckdb::JoinRefType::REGULAR, std::move(asof.children[0]), std::move(asof.children[1]),
        std::move(asof.conditions), expression_list(std::move(asof.predicate))));
    op = std::move(best);
  });
}

}  // namespace merganser
