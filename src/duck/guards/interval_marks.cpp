// DuckDB's nested loop for mark, semi and anti joins cannot compare intervals. It can compare their sort keys.
#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

bool only_looks_for_a_match(const duckdb::LogicalComparisonJoin& join) {
  using duckdb::JoinType;
  return join.join_type == JoinType::MARK || join.join_type == JoinType::SEMI || join.join_type == JoinType::ANTI;
}

ExpressionPtr sort_key_or_null(duckdb::ClientContext& client, ExpressionPtr value) {
  ExpressionPtr is_missing = is_null(value->Copy());
  return case_when(std::move(is_missing), constant(duckdb::Value(duckdb::LogicalType::BLOB)),
                   sort_key_of(client, std::move(value)));
}

}  // namespace

void guard_interval_marks(duckdb::ClientContext& client, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    auto* join = dynamic_cast<duckdb::LogicalComparisonJoin*>(op.get());
    duckdb::idx_t ranges = 0;
    if (join == nullptr || !only_looks_for_a_match(*join) || join->HasEquality(ranges) ||
        has_volatile_expression(*join)) {
      return;
    }
    for (duckdb::JoinCondition& condition : join->conditions) {
      if (condition.left->return_type.id() == duckdb::LogicalTypeId::INTERVAL) {
        condition.left = sort_key_or_null(client, std::move(condition.left));
        condition.right = sort_key_or_null(client, std::move(condition.right));
      }
    }
  });
}

}  // namespace merganser
