#include "planner/spread/window_kinds.h"

#include "duck/ranked_rows.h"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/execution/operator/aggregate/physical_streaming_window.hpp"
#include "planner/planner.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

using duckdb::BoundWindowExpression;
using duckdb::ExpressionType;
using duckdb::WindowBoundary;

// The rows that lie this near a segment's edge pass through the coordinator.
constexpr std::int64_t kFarthestNeighbour = 64;

std::optional<std::int64_t> fixed_number(duckdb::ClientContext& client, const Expression& expression) {
  duckdb::Value value;
  const bool is_fixed = expression.IsFoldable() &&
                        duckdb::ExpressionExecutor::TryEvaluateScalar(client, expression, value) && !value.IsNull() &&
                        value.DefaultTryCastAs(LogicalType::BIGINT);
  return is_fixed ? std::optional(value.GetValue<std::int64_t>()) : std::nullopt;
}

bool can_cut_into_ranges(const duckdb::BoundOrderByNode& order) {
  return is_routable(*order.expression) && ties_have_one_sort_key(order);
}

WindowKind kind_of_aggregate(const BoundWindowExpression& function) {
  const ExpressionPtr aggregate = as_aggregate(function);
  const auto& call = aggregate->Cast<duckdb::BoundAggregateExpression>();
  const std::string& name = call.function.name;
  if (function.start != WindowBoundary::UNBOUNDED_PRECEDING) {
    return WindowKind::kNeedsAllRows;
  }
  const bool ends_with_peers = function.end == WindowBoundary::CURRENT_ROW_RANGE;
  if (function.end == WindowBoundary::UNBOUNDED_FOLLOWING || (ends_with_peers && function.orders.empty())) {
    const bool takes_first = name == "first" || name == "any_value" || name == "arbitrary";
    const bool splits = (has_plain_state(call) || applies_twice(call)) && !takes_first;
    return splits ? WindowKind::kGrandTotal : WindowKind::kNeedsAllRows;
  }
  const bool adds = name == "count" || name == "count_star" ||
                    (name == "sum" && call.return_type.IsNumeric() &&
                     call.children[0]->return_type.InternalType() != PhysicalType::INT128);
  const bool runs = ends_with_peers || function.end == WindowBoundary::CURRENT_ROW_ROWS;
  return runs && (adds || applies_twice(call)) ? WindowKind::kRunningTotal : WindowKind::kNeedsAllRows;
}

WindowKind kind_by_function(duckdb::ClientContext& client, const BoundWindowExpression& function) {
  switch (function.GetExpressionType()) {
    case ExpressionType::WINDOW_AGGREGATE:
      return kind_of_aggregate(function);
    case ExpressionType::WINDOW_ROW_NUMBER:
      return WindowKind::kRanking;
    case ExpressionType::WINDOW_RANK:
    case ExpressionType::WINDOW_RANK_DENSE:
    case ExpressionType::WINDOW_PERCENT_RANK:
    case ExpressionType::WINDOW_CUME_DIST:
      return function.orders.empty() ? WindowKind::kNeedsAllRows : WindowKind::kRanking;
    case ExpressionType::WINDOW_NTILE:
      return tile_count(client, function) > 0 ? WindowKind::kRanking : WindowKind::kNeedsAllRows;
    case ExpressionType::WINDOW_LAG:
    case ExpressionType::WINDOW_LEAD: {
      const bool has_one_type = function.children[0]->return_type == function.return_type;
      return has_one_type && neighbour_distance(client, function) != 0 ? WindowKind::kNeighbour
                                                                       : WindowKind::kNeedsAllRows;
    }
    default:
      return WindowKind::kNeedsAllRows;
  }
}

}  // namespace

WindowKind kind_of_window(duckdb::ClientContext& client, const BoundWindowExpression& function) {
  if (function.IsVolatile() || function.distinct || function.ignore_nulls || !function.arg_orders.empty() ||
      function.exclude_clause != duckdb::WindowExcludeMode::NO_OTHER || function.return_type.IsNested()) {
    return WindowKind::kNeedsAllRows;
  }
  const WindowKind kind = kind_by_function(client, function);
  if (kind == WindowKind::kGrandTotal) {
    return kind;
  }
  // With no ORDER BY, only the functions that stream see the rows in their own order.
  ExpressionPtr copy = function.Copy();
  const bool has_order = function.orders.empty() ? duckdb::PhysicalStreamingWindow::IsStreamingFunction(client, copy)
                                                 : std::ranges::all_of(function.orders, can_cut_into_ranges);
  return has_order ? kind : WindowKind::kNeedsAllRows;
}

ExpressionPtr as_aggregate(const BoundWindowExpression& function) {
  return duckdb::make_uniq<duckdb::BoundAggregateExpression>(
      *function.aggregate, copy_all(function.children), function.filter_expr ? function.filter_expr->Copy() : nullptr,
      function.bind_info ? function.bind_info->Copy() : nullptr, duckdb::AggregateType::NON_DISTINCT);
}

// Returns 0 if the distance varies or is too great.
std::int64_t neighbour_distance(duckdb::ClientContext& client, const BoundWindowExpression& function) {
  const std::int64_t offset = function.offset_expr ? fixed_number(client, *function.offset_expr).value_or(0) : 1;
  if (offset < -kFarthestNeighbour || offset > kFarthestNeighbour) {
    return 0;
  }
  return function.GetExpressionType() == ExpressionType::WINDOW_LEAD ? offset : -offset;
}

std::int64_t tile_count(duckdb::ClientContext& client, const BoundWindowExpression& function) {
  return fixed_number(client, *function.children[0]).value_or(0);
}

}  // namespace merganser
