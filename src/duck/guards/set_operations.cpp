// Rewrites EXCEPT and INTERSECT as joins if their values can be equal and yet look different. Examples are 'Oslo' and
// 'OSLO' under a collation, 1 month and 30 days, and 0.0 and -0.0.
//
// DuckDB looks for a collation only after the plan has lost the projection that names the collation. DuckDB also moves
// a filter into both inputs. There, a filter that tells such values apart removes the row that should have matched.
#include <algorithm>

#include "duck/guards/guard_list.h"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/planner/expression_binder.hpp"

namespace merganser {
namespace {

using duckdb::LogicalType;

bool is_collated(const LogicalType& type) {
  return type.id() == duckdb::LogicalTypeId::VARCHAR && !duckdb::StringType::GetCollation(type).empty();
}

// The column takes the first collation that any input has for it, as a comparison would.
LogicalType compared_type(const Operator& op, std::size_t column) {
  if (dynamic_cast<const duckdb::LogicalSetOperation*>(&op) == nullptr) {
    return op.type == OperatorType::LOGICAL_DISTINCT ? compared_type(*op.children[0], column) : op.types[column];
  }
  for (const OperatorPtr& child : op.children) {
    if (LogicalType type = compared_type(*child, column); is_collated(type)) {
      return type;
    }
  }
  return op.types[column];
}

bool has_equal_values_that_differ(duckdb::ClientContext& client, const LogicalType& type) {
  ExpressionPtr probe = duckdb::make_uniq<duckdb::BoundReferenceExpression>(type, 0);
  return duckdb::ExpressionBinder::PushCollation(client, probe, type) ||
         duckdb::TypeVisitor::Contains(type, [](const LogicalType& part) { return part.IsFloating(); });
}

// With ALL, the nth copy of a row matches only the nth copy on the other side.
void number_copies(duckdb::Binder& binder, OperatorPtr& side, Expressions& keys) {
  auto number = duckdb::make_uniq<duckdb::BoundWindowExpression>(duckdb::ExpressionType::WINDOW_ROW_NUMBER,
                                                                 LogicalType::BIGINT, nullptr, nullptr);
  number->start = duckdb::WindowBoundary::UNBOUNDED_PRECEDING;
  number->end = duckdb::WindowBoundary::CURRENT_ROW_ROWS;
  for (const ExpressionPtr& key : keys) {
    number->partitions.push_back(key->Copy());
  }
  OperatorPtr window = duckdb::make_uniq<duckdb::LogicalWindow>(binder.GenerateTableIndex());
  window->expressions.push_back(std::move(number));
  window->children.push_back(std::move(side));
  side = std::move(window);
  keys.push_back(std::move(columns_of(*side).back()));
}

// Without ALL, the binder has already put a DISTINCT above the operator, so the join need not remove duplicates.
OperatorPtr as_join(duckdb::Binder& binder, duckdb::LogicalSetOperation& op, const std::vector<LogicalType>& types) {
  Expressions outputs = columns_of(*op.children[0]);
  std::array<Expressions, 2> keys;
  for (std::size_t side = 0; side < 2; ++side) {
    keys[side] = columns_of(*op.children[side]);
    for (std::size_t column = 0; column < types.size(); ++column) {
      duckdb::ExpressionBinder::PushCollation(binder.context, keys[side][column], types[column]);
      outputs[column]->return_type = types[column];
    }
    if (op.setop_all) {
      number_copies(binder, op.children[side], keys[side]);
    }
  }
  auto join = duckdb::make_uniq<duckdb::LogicalComparisonJoin>(
      op.type == OperatorType::LOGICAL_EXCEPT ? duckdb::JoinType::ANTI : duckdb::JoinType::SEMI);
  for (std::size_t k = 0; k < keys[0].size(); ++k) {
    duckdb::JoinCondition& condition = join->conditions.emplace_back();
    condition.comparison = duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    condition.left = std::move(keys[0][k]);
    condition.right = std::move(keys[1][k]);
  }
  join->children = std::move(op.children);
  return project(std::move(join), op.table_index, std::move(outputs));
}

}  // namespace

void guard_set_operations(duckdb::Binder& binder, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_EXCEPT && op->type != OperatorType::LOGICAL_INTERSECT) {
      return;
    }
    op->ResolveOperatorTypes();
    std::vector<LogicalType> types;
    types.reserve(op->types.size());
    for (std::size_t column = 0; column < op->types.size(); ++column) {
      types.push_back(compared_type(*op, column));
    }
    if (std::ranges::any_of(types,
                            [&](const auto& type) { return has_equal_values_that_differ(binder.context, type); })) {
      op = as_join(binder, op->Cast<duckdb::LogicalSetOperation>(), types);
    }
  });
}

}  // namespace merganser
