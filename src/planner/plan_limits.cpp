#include "planner/plan_limits.h"

#include "planner/splitter.h"

namespace merganser {
namespace {

constexpr int kMaxJoins = 500;
constexpr int kMaxPlanDepth = 2000;

bool reads_only_outer_values(const Operator& op) {
  if (op.children.empty()) {
    return op.type == duckdb::LogicalOperatorType::LOGICAL_DELIM_GET;
  }
  return op.children.size() == 1 && reads_only_outer_values(*op.children[0]);
}

// A correlated subquery counts as one join, though DuckDB adds others inside it to bring in the outer query's values.
bool counts_as_join(const Operator& op) {
  return op.type == duckdb::LogicalOperatorType::LOGICAL_DELIM_JOIN ||
         (is_join(op) && !reads_only_outer_values(*op.children[0]) && !reads_only_outer_values(*op.children[1]));
}

}  // namespace

void check_plan_limits(const duckdb::LogicalOperator& plan) {
  int joins = 0;
  int deepest = 0;
  for (std::vector<std::pair<const Operator*, int>> pending{{&plan, 1}}; !pending.empty();) {
    const auto [op, depth] = pending.back();
    pending.pop_back();
    if (counts_as_join(*op)) {
      ++joins;
    }
    deepest = std::max(deepest, depth);
    for (const OperatorPtr& child : op->children) {
      pending.emplace_back(child.get(), depth + 1);
    }
  }
  constexpr const char* kRemedy = "Store a part of it with CREATE TABLE first.";
  if (joins > kMaxJoins) {
    throw duckdb::BinderException("The query has %d joins, and the limit is %d. %s", joins, kMaxJoins, kRemedy);
  }
  if (deepest > kMaxPlanDepth) {
    throw duckdb::BinderException("The query's plan is %d operators deep, and the limit is %d. %s", deepest,
                                  kMaxPlanDepth, kRemedy);
  }
}

}  // namespace merganser
