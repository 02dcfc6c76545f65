// DuckDB's ASOF join sorts both sides, and then compares the equality keys within their sort keys. That comparison has
// three faults. It finds where a key ends only for text, and for a value of fixed size that is not NULL. It expects the
// inequality to be the last condition. And it looks for NULLs only in the first condition.
#include <algorithm>

#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

bool is_null_safe(const duckdb::JoinCondition& condition) {
  return condition.comparison == duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

bool is_equality(const duckdb::JoinCondition& condition) {
  return is_null_safe(condition) || condition.comparison == duckdb::ExpressionType::COMPARE_EQUAL;
}

bool has_known_end(const duckdb::JoinCondition& key) {
  const duckdb::LogicalType& type = key.left->return_type;
  return !is_null_safe(key) &&
         (type.id() == duckdb::LogicalTypeId::VARCHAR || duckdb::TypeIsConstantSize(type.InternalType()));
}

// Returns an extra equality that keeps a row with an unmatchable NULL from matching the other side. Such a row gets 1
// on the left and 2 on the right, and all other rows get 0. The equality is null-safe, which also keeps DuckDB from its
// other algorithm. That algorithm compares every pair of rows, and fails on a collated inequality.
duckdb::JoinCondition nulls_apart(const duckdb::vector<duckdb::JoinCondition>& conditions) {
  using duckdb::Value;
  duckdb::JoinCondition apart;
  apart.comparison = duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM;
  apart.left = constant(Value::TINYINT(0));
  apart.right = constant(Value::TINYINT(0));
  for (const duckdb::JoinCondition& condition : conditions) {
    if (is_null_safe(condition)) {
      continue;
    }
    apart.left = case_when(is_null(condition.left->Copy()), constant(Value::TINYINT(1)), std::move(apart.left));
    apart.right = case_when(is_null(condition.right->Copy()), constant(Value::TINYINT(2)), std::move(apart.right));
  }
  return apart;
}

}  // namespace

void guard_asof_keys(duckdb::ClientContext& client, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type == OperatorType::LOGICAL_ASOF_JOIN) {
      guard_asof_keys(client, op->Cast<duckdb::LogicalComparisonJoin>());
    }
  });
}

void guard_asof_keys(duckdb::ClientContext& client, duckdb::LogicalComparisonJoin& asof) {
  duckdb::vector<duckdb::JoinCondition>& conditions = asof.conditions;
  duckdb::JoinCondition apart = nulls_apart(conditions);
  for (duckdb::JoinCondition& key : conditions) {
    if (!is_equality(key) || has_known_end(key)) {
      continue;
    }
    for (ExpressionPtr* side : {&key.left, &key.right}) {
      *side = bind_call(client, "hex", expression_list(sort_key_of(client, std::move(*side))));
    }
  }
  std::ranges::stable_partition(conditions, is_equality);
  conditions.insert(conditions.begin(), std::move(apart));
}

}  // namespace merganser
