// Removes an outer join that does not change the result. This pass replaces DuckDB's join_elimination, which wrongly
// believes that rows are still distinct after UNNEST or another join, and that duplicates do not matter to an aggregate
// under DISTINCT.
#include <algorithm>

#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

using ColumnSet = duckdb::column_binding_set_t;

// Whether no two of the operator's rows agree on all of these columns.
bool is_unique_on(Operator& op, const ColumnSet& keys) {
  switch (op.type) {
    case OperatorType::LOGICAL_FILTER:
      return is_unique_on(*op.children[0], keys);
    case OperatorType::LOGICAL_PROJECTION: {
      ColumnSet below;
      for (const duckdb::ColumnBinding& key : keys) {
        if (const auto* column = as_column(*op.expressions[key.column_index])) {
          below.insert(column->binding);
        }
      }
      return is_unique_on(*op.children[0], below);
    }
    case OperatorType::LOGICAL_DISTINCT:
      return std::ranges::all_of(op.Cast<duckdb::LogicalDistinct>().distinct_targets, [&](const ExpressionPtr& target) {
        return as_column(*target) != nullptr && keys.contains(as_column(*target)->binding);
      });
    case OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY: {
      const auto& aggregate = op.Cast<duckdb::LogicalAggregate>();
      const auto is_group = [&](const duckdb::ColumnBinding& key) { return key.table_index == aggregate.group_index; };
      return aggregate.grouping_sets.size() <= 1 &&
             std::cmp_equal(std::ranges::count_if(keys, is_group), aggregate.groups.size());
    }
    default:
      return false;
  }
}

// What the operators above ask of a subtree.
struct Use {
  bool reads_all = true;  // set if columns are read by position, so that all of them count as read
  ColumnSet columns{};
  bool ignores_duplicates = false;
};

// Returns the child that can take the join's place, or null if neither can.
OperatorPtr* sufficient_side(Operator& op, const Use& use) {
  if (op.type != OperatorType::LOGICAL_COMPARISON_JOIN || use.reads_all) {
    return nullptr;
  }
  auto& join = op.Cast<duckdb::LogicalComparisonJoin>();
  const bool keeps_left = join.join_type == duckdb::JoinType::LEFT;
  if (!keeps_left && join.join_type != duckdb::JoinType::RIGHT) {
    return nullptr;
  }
  Operator& optional_side = *join.children[keeps_left ? 1 : 0];
  const auto is_read = [&](const duckdb::ColumnBinding& column) { return use.columns.contains(column); };
  if (std::ranges::any_of(optional_side.GetColumnBindings(), is_read)) {
    return nullptr;
  }
  ColumnSet keys;
  for (const duckdb::JoinCondition& condition : join.conditions) {
    const auto* key = as_column(keeps_left ? *condition.right : *condition.left);
    if (key != nullptr && condition.comparison == duckdb::ExpressionType::COMPARE_EQUAL) {
      keys.insert(key->binding);
    }
  }
  return use.ignores_duplicates || is_unique_on(optional_side, keys) ? &join.children[keeps_left ? 0 : 1] : nullptr;
}

Use use_of_children(Operator& op, Use use) {
  switch (op.type) {
    case OperatorType::LOGICAL_PROJECTION:
      use = {.reads_all = false, .ignores_duplicates = use.ignores_duplicates};
      break;
    case OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
      use = {.reads_all = false, .ignores_duplicates = op.expressions.empty()};
      break;
    case OperatorType::LOGICAL_DISTINCT:
      return {.ignores_duplicates = true};
    case OperatorType::LOGICAL_FILTER:
      break;
    case OperatorType::LOGICAL_COMPARISON_JOIN:
    case OperatorType::LOGICAL_CROSS_PRODUCT:
    case OperatorType::LOGICAL_WINDOW:
      use.ignores_duplicates = false;
      break;
    default:
      return {};
  }
  use.reads_all |= op.HasProjectionMap();
  use.ignores_duplicates &= !has_volatile_expression(op);
  for_each_expression(op, [&](ExpressionPtr& expression) {
    if (const auto* column = as_column(*expression)) {
      use.columns.insert(column->binding);
    }
  });
  return use;
}

void remove_joins_for(OperatorPtr& op, const Use& use) {
  while (OperatorPtr* side = sufficient_side(*op, use)) {
    op = std::exchange(*side, nullptr);
  }
  const Use below = use_of_children(*op, use);
  for (OperatorPtr& child : op->children) {
    remove_joins_for(child, below);
  }
}

}  // namespace

void remove_unused_joins(OperatorPtr& plan) { remove_joins_for(plan, {}); }

}  // namespace merganser
